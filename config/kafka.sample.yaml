# yaml-language-server: $schema=pipeline.schema.json
# A continuous load of one topic into two tables. docs/pipeline-files.md has every key.
version: 2
pipeline_id: clicks

source:
  type: kafka
  kafka:
    bootstrap.servers: ${KAFKA_BROKERS}
    auto.offset.reset: earliest

transform:
  topics:
    events:
      tables:
        views:
          filter: kind == 'view'
          columns:
            seen_at: millis_to_timestamp(time)
            visitor: user.id
            page: page.url
        purchases:
          filter: kind == 'purchase' && amount > `0`
          columns:
            seen_at: millis_to_timestamp(time)
            visitor: user.id
            amount: amount
            kafka_offset: METADATA('offset')

sink:
  type: warehouse
