// COPY and REPLACE statements.

#include "cobol_fdw/copybook/copy.hpp"

#include <array>
#include <map>
#include <tuple>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/literal.hpp"
#include "cobol_fdw/copybook/messages.hpp"

namespace cobol_fdw::copybook {
namespace {

constexpr std::string_view kEndings[] = {"",     ".cpy", ".CPY", ".cbl",  ".CBL", ".cob",
                                         ".COB", ".cop", ".COP", ".copy", ".txt", ".TXT"};

struct MemberName {
  std::string member;
  std::string library;

  bool operator<(const MemberName& other) const {
    return std::tie(member, library) < std::tie(other.member, other.library);
  }
};

struct Member {
  std::string path;
  size_t size = 0;
  Tokens tokens;
};

// Member names are case-blind on the mainframe, and their files get endings on the way. A library
// is often no folder at all, so the member is looked for outside it too.
std::vector<std::string> paths_for(const MemberName& name) {
  const auto cases_of = [](const std::string& text) {
    return std::array{text, to_upper(text), to_lower(text)};
  };
  std::vector<std::string> folders;
  if (!name.library.empty()) {
    for (const std::string& library : cases_of(name.library)) folders.push_back(library + "/");
  }
  folders.emplace_back();

  std::vector<std::string> paths;
  for (const std::string& folder : folders) {
    for (const std::string& member : cases_of(name.member)) {
      for (const std::string_view ending : kEndings) {
        std::string path = concat(folder, member, ending);
        if (std::find(paths.begin(), paths.end(), path) == paths.end()) {
          paths.push_back(std::move(path));
        }
      }
    }
  }
  return paths;
}

std::string read_name(Cursor& cursor) {
  constexpr size_t kLongestName = 1024;
  const Token& token = cursor.peek();
  const bool is_quoted = cursor.at(Token::Kind::Literal) && is_quote(token.text[0]);
  if ((!is_quoted && !token.is_word()) || token.text.size() > kLongestName ||
      (is_quoted && token.text.size() == 2)) {
    throw cursor.expected("the name of a member or library");
  }
  cursor.next();
  return is_quoted ? quoted_literal(token.text).text : std::string(token.text);
}

class Copier {
 public:
  Copier(const CopybookOptions& options, const MemberReader& read_member, Workspace& workspace)
      : options_(options), read_member_(read_member), workspace_(workspace) {}

  // Appends all but the End token. It recurses once for each level of COPY.
  void append(const Tokens& tokens, Tokens& out) {
    for (Cursor cursor(tokens, workspace_); !cursor.at_end();) {
      if (cursor.peek().is("COPY")) {
        copy(cursor, out);
      } else {
        out.push_back(cursor.next());
      }
    }
  }

 private:
  void copy(Cursor& cursor, Tokens& out) {
    check_interrupts();
    const Token& statement = cursor.next();
    MemberName name{read_name(cursor), ""};
    if (cursor.accept("OF", "IN")) name.library = read_name(cursor);
    if (cursor.accept("SUPPRESS")) cursor.accept("PRINTING");
    std::optional<Replacing> replacing;
    if (cursor.accept("REPLACING")) replacing.emplace(cursor);
    cursor.end_sentence();

    const Member& member = find(name, statement);
    if (std::find(open_.begin(), open_.end(), member.path) != open_.end()) {
      throw workspace_.error(statement, concat("member ", excerpt(name.member), " copies itself"));
    }
    if (open_.size() == kMaxCopyDepth) {
      throw error_at(workspace_.position_of(statement),
                     concat("COPY statements are nested more than ", kMaxCopyDepth, " deep"),
                     ErrorKind::LimitExceeded);
    }

    const size_t first = out.size();
    open_.push_back(member.path);
    append(member.tokens, out);
    open_.pop_back();
    // A member's missing final period is forgiven where a new entry follows.
    const Token& next = cursor.peek();
    const bool entry_follows = next.is("COPY") || is_level_number(next.text);
    if (out.size() > first && out.back().kind != Token::Kind::Period && entry_follows &&
        is_digits(out[first].text) && (first == 0 || out[first - 1].kind == Token::Kind::Period)) {
      Token& period = out.emplace_back(member.tokens.back());
      period.kind = Token::Kind::Period;
      period.text = ".";
    }
    if (replacing) replacing->apply(out, first);
  }

  // Each member is read once, and counts towards the size limit each time that it is copied.
  const Member& find(const MemberName& name, const Token& statement) {
    if (const auto known = members_.find(name); known != members_.end()) {
      workspace_.grow(known->second.size);
      return known->second;
    }
    if (!read_member_) {
      throw workspace_
          .error(statement, concat("cannot copy member ", excerpt(name.member), " here"))
          .with_hint(
              "Put the member's text in place of the COPY statement, or use a table whose server "
              "has the option directory.");
    }
    for (std::string& path : paths_for(name)) {
      const std::optional<SourceText> source = read_member_(path);
      if (!source) continue;
      workspace_.grow(source->bytes.size());
      return members_[name] = {std::move(path), source->bytes.size(),
                               workspace_.tokenize(*source, options_)};
    }
    throw workspace_.error(statement, concat("could not find COPY member ", excerpt(name.member)))
        .with_hint(
            "Put it beside the copybook, under that name or with an ending such as .cpy or .cbl.");
  }

  const CopybookOptions& options_;
  const MemberReader& read_member_;
  Workspace& workspace_;
  std::map<MemberName, Member> members_;
  std::vector<std::string_view> open_;  // the paths of the members being copied
};

// Each REPLACE statement holds for the text up to the next.
Tokens obey_replace_statements(const Tokens& tokens, Workspace& workspace) {
  Tokens out;
  std::optional<Replacing> replacing;
  for (Cursor cursor(tokens, workspace);;) {
    const auto at_statement = [&] {
      return cursor.peek().is("REPLACE") && (cursor.peek(1).kind == Token::Kind::PseudoText ||
                                             cursor.peek(1).is("OFF", "LEADING", "TRAILING"));
    };
    const size_t first = out.size();
    while (!cursor.at_end() && !at_statement()) out.push_back(cursor.next());
    if (replacing) replacing->apply(out, first);
    if (!cursor.accept("REPLACE")) break;
    replacing.reset();
    if (!cursor.accept("OFF")) replacing.emplace(cursor);
    cursor.end_sentence();
  }
  out.push_back(tokens.back());
  return out;
}

bool has_word(const Tokens& tokens, std::string_view word) {
  return std::any_of(tokens.begin(), tokens.end(),
                     [&](const Token& token) { return same_word(token.text, word); });
}

}  // namespace

Tokens expand(const SourceText& source, const CopybookOptions& options,
              const MemberReader& read_member, Workspace& workspace) {
  workspace.grow(source.bytes.size());
  Tokens tokens = workspace.tokenize(source, options);
  if (has_word(tokens, "COPY")) {
    Tokens copied;
    Copier(options, read_member, workspace).append(tokens, copied);
    copied.push_back(tokens.back());
    tokens = std::move(copied);
  }
  if (!strip(options.replacing).empty()) {
    parse_replacing_option(options.replacing, workspace).apply(tokens, 0);
  }
  return has_word(tokens, "REPLACE") ? obey_replace_statements(tokens, workspace)
                                     : std::move(tokens);
}

}  // namespace cobol_fdw::copybook
