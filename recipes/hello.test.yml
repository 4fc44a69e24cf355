cases:
  - name: tries the service again
    inputs: { who: reader }
    calls:
      lucky: 7
      answer: { results: [{ error: busy, status: 503 }, { message: hello }] }
    output: { greeting: "Hello, reader!", lucky: 7, answer: { message: hello } }
  - name: falls back when the service is down
    calls:
      lucky: 42
      answer: { error: connection refused }
    output: { greeting: "Hello, world!", lucky: 42, answer: The service did not answer. }
