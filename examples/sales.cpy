000100******************************************************************
000200* SALES: ONE RECORD FOR EACH LINE OF A TILL RECEIPT.             *
000300* RECFM=FB, LRECL=50, CODE PAGE 37.                              *
000400******************************************************************
000500 01  SALE-RECORD.
000600     05  STORE-NO                PIC 9(4).
000700     05  SALE-DATE               PIC 9(8)       COMP-3.
000800     05  DEPT-NO                 PIC S9(3)      COMP-3.
000900     05  ITEM-CODE               PIC X(8).
001000     05  ITEM-NAME               PIC X(24).
001100     05  QTY-SOLD                PIC S9(4)      COMP.
001200     05  SALE-PRICE              PIC S9(7)V99   COMP-3.
