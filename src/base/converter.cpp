#include "cobol_fdw/base/converter.hpp"

#include <new>

#include "cobol_fdw/base/error.hpp"
#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw {
namespace {

// ICU has the alias cpNNN for only some of IBM's code pages.
std::string icu_name(const std::string& encoding) {
  const std::string name = to_lower(encoding);
  const std::string page = name.substr(0, name.find(','));
  UErrorCode status = U_ZERO_ERROR;
  const bool is_numbered = page.size() > 2 && page.starts_with("cp") && is_digit(page[2]);
  return is_numbered && ucnv_countAliases(page.c_str(), &status) == 0 ? "ibm-" + name.substr(2)
                                                                      : name;
}

}  // namespace

IcuConverter open_converter(const std::string& encoding) {
  // ICU would take an empty name for the locale's encoding, open a name with a slash as a file,
  // and ignore a misspelt option.
  const size_t comma = encoding.find(',');
  const bool well_formed = !encoding.empty() && comma != 0 &&
                           encoding.find('/') == std::string::npos &&
                           (comma == std::string::npos ||
                            to_lower(encoding.substr(comma)) == UCNV_SWAP_LFNL_OPTION_STRING);

  // ICU's functions do nothing once the status is a failure.
  UErrorCode status = well_formed ? U_ZERO_ERROR : U_ILLEGAL_ARGUMENT_ERROR;
  IcuConverter converter(ucnv_open(icu_name(encoding).c_str(), &status), ucnv_close);
  ucnv_setToUCallBack(converter.get(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  ucnv_setFromUCallBack(converter.get(), UCNV_FROM_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &status);
  if (status == U_MEMORY_ALLOCATION_ERROR) throw std::bad_alloc();
  if (U_FAILURE(status)) {
    throw Error(ErrorKind::OptionValue, concat("encoding ", quote(encoding), " is not recognized"))
        .with_hint(
            "Use one of ICU's names, such as cp037, IBM01140, cp1047, cp500, ibm-930, ascii, "
            "latin1 or UTF-8.");
  }
  return converter;
}

bool is_ebcdic(const std::string& encoding) {
  // 40 40 is two spaces in EBCDIC, or one wide space in its pure double-byte pages.
  UChar decoded[4] = {};
  UErrorCode status = U_ZERO_ERROR;
  ucnv_toUChars(open_converter(encoding).get(), decoded, 4, "\x40\x40", 2, &status);
  return U_SUCCESS(status) && (decoded[0] == u' ' || decoded[0] == u'\u3000');
}

}  // namespace cobol_fdw
