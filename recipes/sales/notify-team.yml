name: Mail the sales team about each new order
inputs:
  - { name: team, label: The address of the sales team, type: string, default: sales@example.com }
  - { name: sender, label: The address that the mail comes from, type: string, default: orders@example.com }
pipeline:
  - message.receive:
      key: sales.order.created
      retryAttempts: 3
      retryDelay: 500ms
      failureAction: drop
  - mail.send:
      to: ${team}
      from: ${sender}
      subject: New order ${id}
      message: ${customer} has placed order ${id}, for a total of ${total}.
