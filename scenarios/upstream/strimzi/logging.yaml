# Replaces the release's own, which gives Netty's logger no appender. Netty is what reports
# an exception from a callback, so with that one a reconcile hangs without a word.
apiVersion: v1
kind: ConfigMap
metadata: {name: strimzi-cluster-operator}
data:
  log4j2.properties: |
    appender.out.type = Console
    appender.out.name = out
    appender.out.layout.type = PatternLayout
    appender.out.layout.pattern = %p %c{1} %m%n
    rootLogger.level = INFO
    rootLogger.appenderRef.out.ref = out
    logger.clients.name = org.apache
    logger.clients.level = WARN
