cases:
  - name: an urgent order overtakes one that waits
    records:
      - { id: 1, priority: normal }
      - { id: 2, priority: low }
      - { id: 3, priority: critical }
    calls:
      receipt: { dispatched: true }
    output:
      - { id: 1, priority: normal }
      - { id: 3, priority: critical }
      - { id: 2, priority: low }
