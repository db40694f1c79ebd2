# yaml-language-server: $schema=../../docs/spec/belfry-file.schema.json
jobs:
  - key: points.grant
    name: Grant points for each completed payment
    trigger:
      event:
        topic: ${env:PAYMENTS_TOPIC}
        filter: data.status == "completed"
        key: data.paymentId # one run for each id, however often it is sent
    handler: grant-points
    params: { centsPerPoint: 100 }
