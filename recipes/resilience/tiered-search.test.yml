cases:
  - name: the replica answers for the index
    calls:
      found: { error: down }
      replica: { from: replica, hits: [anvil] }
    output: [{ from: replica, hits: [anvil] }]
  - name: with every tier down, the result is empty
    calls:
      http: { error: down }
    output: [{ from: nowhere, hits: [] }]
