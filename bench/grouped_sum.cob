      * The benchmark's grouped sum, over the file that the argument
      * names. It prints each REGION's two bytes as a number, its count
      * and its sum. Define VB for variable-length records, and ZONED
      * where AMOUNT has EBCDIC digits.
       IDENTIFICATION DIVISION.
       PROGRAM-ID. GROUPED-SUM.
       ENVIRONMENT DIVISION.
       INPUT-OUTPUT SECTION.
       FILE-CONTROL.
           SELECT EXTRACT ASSIGN TO EXTRACT-PATH
               ORGANIZATION SEQUENTIAL.
       DATA DIVISION.
       FILE SECTION.
       FD  EXTRACT
       >>IF VB DEFINED
           RECORDING MODE V
       >>END-IF
           .
           COPY "record.cpy".
       WORKING-STORAGE SECTION.
       01  EXTRACT-PATH            PIC X(1024).
       01  END-FLAG                PIC X VALUE "N".
           88  AT-END              VALUE "Y".
       01  REGION-NO               PIC X(2) COMP-X BASED.
       01  TOTALS.
           05  TOTAL               OCCURS 65535 INDEXED BY SLOT.
               10  TOTAL-COUNT     BINARY-DOUBLE VALUE 0.
               10  TOTAL-AMOUNT    PIC S9(16)V99 COMP-5 VALUE 0.
       01  SHOWN-AMOUNT            PIC -(16)9.99.
       01  AMOUNT-BYTES            BASED.
           05  AMOUNT-BYTE         BINARY-CHAR SIGNED OCCURS 38
                                   INDEXED BY DIGIT.
      * GnuCOBOL's digits for the bytes from X"C0", which is -64, on.
       01  ASCII-BYTES.
           05  FILLER              PIC X(16) VALUE "0123456789".
           05  FILLER              PIC X(32) VALUE "pqrstuvwxy".
           05  FILLER              PIC X(16) VALUE "0123456789".
       01  FILLER                  REDEFINES ASCII-BYTES.
           05  ASCII-BYTE          BINARY-CHAR SIGNED OCCURS 64.
       PROCEDURE DIVISION.
           ACCEPT EXTRACT-PATH FROM ARGUMENT-VALUE
           SET ADDRESS OF REGION-NO TO ADDRESS OF REGION
           SET ADDRESS OF AMOUNT-BYTES TO ADDRESS OF AMOUNT
           OPEN INPUT EXTRACT
           PERFORM UNTIL AT-END
               READ EXTRACT
                   AT END SET AT-END TO TRUE
                   NOT AT END PERFORM ADD-RECORD
               END-READ
           END-PERFORM
           CLOSE EXTRACT
           PERFORM SHOW-TOTAL VARYING SLOT FROM 1 BY 1
               UNTIL SLOT > 65535
           STOP RUN.

       ADD-RECORD.
       >>IF ZONED DEFINED
           PERFORM VARYING DIGIT FROM 1 BY 1
                   UNTIL DIGIT > LENGTH OF AMOUNT
               MOVE ASCII-BYTE (AMOUNT-BYTE (DIGIT) + 65)
                   TO AMOUNT-BYTE (DIGIT)
           END-PERFORM
       >>END-IF
           SET SLOT TO REGION-NO
           ADD 1 TO TOTAL-COUNT (SLOT)
           ADD AMOUNT TO TOTAL-AMOUNT (SLOT).

       SHOW-TOTAL.
           IF TOTAL-COUNT (SLOT) > 0
               MOVE TOTAL-AMOUNT (SLOT) TO SHOWN-AMOUNT
               DISPLAY SLOT " " TOTAL-COUNT (SLOT) " " SHOWN-AMOUNT
           END-IF.
