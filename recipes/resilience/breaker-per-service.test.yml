cases:
  - name: one open breaker leaves the other service alone
    records: [{ id: 1 }, { id: 2 }, { id: 3 }]
    calls:
      call: { results: [{ error: down }, { up: true }, { error: down }, { up: true }] }
    output:
      - { id: 1, service: billing, outcome: stand-in }
      - { id: 1, service: shipping, outcome: ok }
      - { id: 2, service: billing, outcome: stand-in }
      - { id: 2, service: shipping, outcome: ok }
      - { id: 3, service: billing, outcome: breaker }
      - { id: 3, service: shipping, outcome: ok }
