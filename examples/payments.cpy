      ******************************************************************
      * DAILY PAYMENTS FEED. RECFM=VB, CODE PAGE 1140.                 *
      * A FILE HEADER; BATCHES, EACH A HEADER FOLLOWED BY ITS PAYMENTS *
      * AND REFUNDS; AND A TRAILER. THE FIRST BYTE GIVES THE TYPE.     *
      ******************************************************************
       01  FILE-HEADER.
           05  HDR-TYPE                PIC X.
               88  IS-FILE-HEADER      VALUE 'H'.
           05  HDR-FEED-NAME           PIC X(8).
           05  HDR-BUSINESS-DATE       PIC 9(8).
           05  HDR-SEQUENCE-NO         PIC 9(5)       COMP-3.
           05  HDR-CURRENCY            PIC X(3).
      *
       01  BATCH-HEADER.
           05  BAT-TYPE                PIC X.
               88  IS-BATCH-HEADER     VALUE 'B'.
           05  BAT-NO                  PIC 9(4)       COMP.
           05  BAT-BRANCH-CODE         PIC 9(5).
           05  BAT-BRANCH-CITY         PIC X(20).
      *
       01  PAYMENT.
           05  PAY-TYPE                PIC X.
               88  IS-PAYMENT          VALUE 'P'.
           05  PAY-ID                  PIC 9(9)       COMP-3.
           05  PAY-ACCOUNT             PIC X(10).
           05  PAY-PAYEE               PIC X(30).
           05  PAY-CHANNEL             PIC X(2).
               88  IS-CARD             VALUE 'CP' 'CN'.
               88  IS-DIRECT-DEBIT     VALUE 'DD'.
               88  IS-TRANSFER         VALUE 'TR'.
      *        YYYYMMDD
           05  PAY-VALUE-DATE          PIC 9(8)       COMP-3.
           05  PAY-AMOUNT              PIC S9(9)V99   COMP-3.
      *        SPACES WHERE THE FEE IS NOT YET KNOWN
           05  PAY-FEE                 PIC S9(3)V99   COMP-3.
           05  PAY-REFERENCE           PIC X(30).
      *
       01  REFUND.
           05  REF-TYPE                PIC X.
               88  IS-REFUND           VALUE 'R'.
           05  REF-PAY-ID              PIC 9(9)       COMP-3.
      *        YYYYDDD
           05  REF-DATE                PIC 9(7)       COMP-3.
      *        ALWAYS NEGATIVE
           05  REF-AMOUNT              PIC S9(9)V99   COMP-3.
           05  REF-REASON              PIC X(2).
               88  IS-DUPLICATE        VALUE 'DU'.
               88  IS-RETURNED         VALUE 'RT'.
               88  IS-DISPUTED         VALUE 'DI'.
      *
       01  FILE-TRAILER.
           05  TRL-TYPE                PIC X.
               88  IS-FILE-TRAILER     VALUE 'T'.
           05  TRL-BATCH-COUNT         PIC 9(4).
      *        THE COUNT AND THE SUM OF PAYMENTS AND REFUNDS TOGETHER
           05  TRL-DETAIL-COUNT        PIC 9(7).
           05  TRL-NET-TOTAL           PIC S9(13)V99  COMP-3.
