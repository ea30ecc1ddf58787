      ******************************************************************
      * ORDERS: ONE RECORD FOR EACH TRADE ORDER, WITH ITS LINES.       *
      * RECFM=VB, LRECL=110, CODE PAGE 37, TRANSFERRED WITH ITS RDWS.  *
      ******************************************************************
       01  ORDER-RECORD.
           05  ORDER-NO                PIC 9(8).
           05  ORDER-DATE              PIC 9(8)       COMP-3.
           05  CUSTOMER                PIC X(28).
           05  ORDER-STATUS            PIC X.
               88  IS-OPEN             VALUE 'O'.
               88  IS-SHIPPED          VALUE 'S'.
               88  IS-CANCELLED        VALUE 'C'.
           05  ORDER-TOTAL             PIC S9(9)V99   COMP-3.
           05  LINE-COUNT              PIC S9(4)      COMP.
           05  ORDER-LINE              OCCURS 1 TO 4 TIMES
                                       DEPENDING ON LINE-COUNT.
               10  ITEM-CODE           PIC X(8).
               10  QUANTITY            PIC S9(3)      COMP-3.
               10  UNIT-PRICE          PIC S9(5)V99   COMP-3.
