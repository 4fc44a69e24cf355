cases:
  - name: each order is mailed
    records:
      - { id: 7, customer: Acme, total: 120.5 }
      - { id: 8, customer: Globex, total: 15 }
    sent:
      mail.send:
        - { id: 7, customer: Acme, total: 120.5 }
        - { id: 8, customer: Globex, total: 15 }
  - name: an order without a customer fails
    records:
      - { id: 9, total: 1 }
    error: customer
