cases:
  - name: a passing failure is retried
    records: [{ id: 1 }]
    calls:
      tracking: { results: [{ error: busy, status: 503 }, { status: shipped }] }
    output: [{ id: 1, status: shipped }]
  - name: a lasting failure takes the fallback
    records: [{ id: 1 }]
    calls:
      tracking: { error: busy, status: 503 }
    output: [{ id: 1, status: unknown }]
