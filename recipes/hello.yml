# node recipes/demo/service.js &      (optional: without it, the fallback answers)
# pipeline run recipes/hello.yml --input who=world
name: Hello
inputs:
  - { name: who, label: Whom to greet, default: world }
  - { name: url, label: The service to call, default: "http://127.0.0.1:8787/hello" }
tasks:
  - { name: lucky, type: randomInt, startInclusive: 1, endInclusive: 100 }
  - print: Hello, ${who}! Your lucky number is ${lucky}.
  - sleep: 200ms
  - name: answer
    http: ${url}
    timeout: 2s
    retry: 2
    delay: 100ms
    fallback: The service did not answer.
outputs:
  greeting: Hello, ${who}!
  lucky: ${lucky}
  answer: ${answer}
