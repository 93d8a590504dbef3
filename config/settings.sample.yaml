# yaml-language-server: $schema=settings.schema.json
# penstock serve --config settings.yaml
# The environment (PENSTOCK_PORT) overrides this file, and a flag (--port) overrides both.

data: /var/lib/penstock
port: 7470
pg_port: 7471

# To serve other machines:
# host: 0.0.0.0
# allowed_hosts: [penstock.example.com]
# tls_cert: /etc/penstock/cert.pem
# tls_key: /etc/penstock/key.pem

# To share the pipelines with other daemons:
# cluster: shop
# cluster_brokers: [kafka-1:9092, kafka-2:9092]

memory_budget: 256MiB
warehouse_memory: 4GiB
max_queries: 8
log_level: info
