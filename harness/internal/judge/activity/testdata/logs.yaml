# A failed reconcile of ns/shop in each log format, beside lines that report no failure. The lines are composed.
# Some frameworks log the failure as a warning (log4j2-warn, josdk-retry, tracing-ansi-warn), two give it no
# level (kopf-plain; klog-json, where only "v" is missing), and dotnet-console spreads it over two lines.
- format: zap-json
  error: '{"level":"error","ts":"2026-01-02T03:04:05Z","msg":"Reconciler error","controller":"site","controllerGroup":"example.com","controllerKind":"Site","Site":{"name":"shop","namespace":"ns"},"namespace":"ns","name":"shop","reconcileID":"7cb6660a-0000-4000-8000-749fe72def9f","error":"dial tcp 10.244.0.7:6379: connect: connection refused","stacktrace":"sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller).reconcileHandler\n\t/go/pkg/mod/controller.go:329"}'
  other:
    - '{"level":"info","ts":"2026-01-02T03:04:05Z","msg":"Reconciled","controller":"site","controllerGroup":"example.com","controllerKind":"Site","Site":{"name":"shop","namespace":"ns"},"namespace":"ns","name":"shop","reconcileID":"7cb6660a-0000-4000-8000-749fe72def9f","errors":0}'
    - '{"level":"debug","ts":"2026-01-02T03:04:05Z","msg":"Service not found, creating it","controller":"site","controllerGroup":"example.com","controllerKind":"Site","Site":{"name":"shop","namespace":"ns"},"namespace":"ns","name":"shop","reconcileID":"7cb6660a-0000-4000-8000-749fe72def9f","error":"services \"shop\" not found"}'
    - '{"level":"info","ts":"2026-01-02T03:04:05Z","logger":"KubeAPIWarningLogger","msg":"spec.size is deprecated"}'
    - '{"level":"warn","ts":"2026-01-02T03:04:05Z","msg":"spec.size is deprecated","controller":"site","controllerGroup":"example.com","controllerKind":"Site","Site":{"name":"shop","namespace":"ns"},"namespace":"ns","name":"shop","reconcileID":"7cb6660a-0000-4000-8000-749fe72def9f"}'
- format: zap-json-old
  error: '{"level":"error","ts":1767323045.678,"logger":"controller-runtime.manager.controller.site","msg":"Reconciler error","reconciler group":"example.com","reconciler kind":"Site","name":"shop","namespace":"ns","error":"dial tcp 10.244.0.7:6379: connect: connection refused"}'
  other:
    - '{"level":"info","ts":1767323045.678,"logger":"controller-runtime.manager.controller.site","msg":"Finished reconciling","reconciler group":"example.com","reconciler kind":"Site","name":"shop","namespace":"ns"}'
- format: zap-console
  error: "2026-01-02T03:04:05Z\tERROR\tReconciler error\t{\"controller\": \"site\", \"controllerGroup\": \"example.com\", \"controllerKind\": \"Site\", \"Site\": {\"name\":\"shop\",\"namespace\":\"ns\"}, \"namespace\": \"ns\", \"name\": \"shop\", \"reconcileID\": \"7cb6660a-0000-4000-8000-749fe72def9f\", \"error\": \"dial tcp 10.244.0.7:6379: connect: connection refused\"}"
  other:
    - "2026-01-02T03:04:05Z\tINFO\tReconciled with no error\t{\"controller\": \"site\", \"controllerGroup\": \"example.com\", \"controllerKind\": \"Site\", \"Site\": {\"name\":\"shop\",\"namespace\":\"ns\"}, \"namespace\": \"ns\", \"name\": \"shop\", \"reconcileID\": \"7cb6660a-0000-4000-8000-749fe72def9f\"}"
    - "2026-01-02T03:04:05Z\tDEBUG\tevents\tCreated Service shop\t{\"type\": \"Normal\", \"reason\": \"Created\"}"
    - "2026-01-02T03:04:05Z\tINFO\tSet condition\t{\"controller\": \"site\", \"controllerGroup\": \"example.com\", \"controllerKind\": \"Site\", \"Site\": {\"name\":\"shop\",\"namespace\":\"ns\"}, \"namespace\": \"ns\", \"name\": \"shop\", \"reconcileID\": \"7cb6660a-0000-4000-8000-749fe72def9f\", \"type\": \"Error\", \"status\": \"False\"}"
    - 'sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller).reconcileHandler'
    - "\t/go/pkg/mod/sigs.k8s.io/controller-runtime@v0.17.2/pkg/internal/controller/controller.go:329"
- format: zap-console-old
  error: "1.7673230456789e+09\tERROR\tcontroller.site\tReconciler error\t{\"reconciler group\": \"example.com\", \"reconciler kind\": \"Site\", \"name\": \"shop\", \"namespace\": \"ns\", \"error\": \"dial tcp 10.244.0.7:6379: connect: connection refused\"}"
  other:
    - "1.7673230456789e+09\tINFO\tcontroller.site\tReconciling\t{\"reconciler group\": \"example.com\", \"reconciler kind\": \"Site\", \"name\": \"shop\", \"namespace\": \"ns\"}"
- format: klog
  error: 'E0102 03:04:05.678901       1 controller.go:329] "Reconciler error" err="dial tcp 10.244.0.7:6379: connect: connection refused" controller="site" controllerGroup="example.com" controllerKind="Site" Site="ns/shop" namespace="ns" name="shop" reconcileID="7cb6660a-0000-4000-8000-749fe72def9f"'
  other:
    - 'I0102 03:04:05.678901       1 site.go:71] "Reconciled" controller="site" controllerGroup="example.com" controllerKind="Site" Site="ns/shop" namespace="ns" name="shop" reconcileID="7cb6660a-0000-4000-8000-749fe72def9f"'
    - 'I0102 03:04:05.678901       1 site.go:80] "Service not found, creating it" err="not found" controller="site" controllerGroup="example.com" controllerKind="Site" Site="ns/shop" namespace="ns" name="shop" reconcileID="7cb6660a-0000-4000-8000-749fe72def9f"'
    - 'W0102 03:04:05.678901       1 warnings.go:70] spec.size is deprecated'
- format: klog-text
  error: 'E0102 03:04:05.678901       1 controller.go:228] error syncing ''ns/shop'': dial tcp 10.244.0.7:6379: connect: connection refused, requeuing'
  other:
    - 'I0102 03:04:05.678901       1 controller.go:220] Successfully synced ''ns/shop'''
    - 'W0102 03:04:05.678901       1 client_config.go:618] No kubeconfig was given, using the pod''s'
- format: klog-json
  error: '{"ts":1767323045678.901,"caller":"controller/controller.go:329","msg":"Reconciler error","controller":"site","controllerGroup":"example.com","controllerKind":"Site","Site":{"name":"shop","namespace":"ns"},"namespace":"ns","name":"shop","reconcileID":"7cb6660a-0000-4000-8000-749fe72def9f","err":"dial tcp 10.244.0.7:6379: connect: connection refused"}'
  other:
    - '{"ts":1767323045678.901,"caller":"site/site.go:71","msg":"Reconciled","v":0,"controller":"site","controllerGroup":"example.com","controllerKind":"Site","Site":{"name":"shop","namespace":"ns"},"namespace":"ns","name":"shop","reconcileID":"7cb6660a-0000-4000-8000-749fe72def9f"}'
    - '{"ts":1767323045678.901,"caller":"site/site.go:80","msg":"Service not found, creating it","v":4,"controller":"site","controllerGroup":"example.com","controllerKind":"Site","Site":{"name":"shop","namespace":"ns"},"namespace":"ns","name":"shop","reconcileID":"7cb6660a-0000-4000-8000-749fe72def9f","err":"not found"}'
- format: slog-json
  error: '{"time":"2026-01-02T03:04:05.678901Z","level":"ERROR","msg":"Reconciler error","controller":"site","controllerGroup":"example.com","controllerKind":"Site","Site":{"name":"shop","namespace":"ns"},"namespace":"ns","name":"shop","reconcileID":"7cb6660a-0000-4000-8000-749fe72def9f","err":"dial tcp 10.244.0.7:6379: connect: connection refused"}'
  other:
    - '{"time":"2026-01-02T03:04:05.678901Z","level":"INFO","msg":"Reconciled","controller":"site","controllerGroup":"example.com","controllerKind":"Site","Site":{"name":"shop","namespace":"ns"},"namespace":"ns","name":"shop","reconcileID":"7cb6660a-0000-4000-8000-749fe72def9f"}'
    - '{"time":"2026-01-02T03:04:05.678901Z","level":"DEBUG+3","msg":"Cache miss","controller":"site","controllerGroup":"example.com","controllerKind":"Site","Site":{"name":"shop","namespace":"ns"},"namespace":"ns","name":"shop","reconcileID":"7cb6660a-0000-4000-8000-749fe72def9f","err":"not found"}'
    - '{"time":"2026-01-02T03:04:05.678901Z","level":"WARN","msg":"spec.size is deprecated","controller":"site","controllerGroup":"example.com","controllerKind":"Site","Site":{"name":"shop","namespace":"ns"},"namespace":"ns","name":"shop","reconcileID":"7cb6660a-0000-4000-8000-749fe72def9f"}'
- format: slog-text
  error: 'time=2026-01-02T03:04:05.678Z level=ERROR msg="Reconciler error" controller=site controllerGroup=example.com controllerKind=Site Site.name=shop Site.namespace=ns namespace=ns name=shop reconcileID=7cb6660a-0000-4000-8000-749fe72def9f err="dial tcp 10.244.0.7:6379: connect: connection refused"'
  other:
    - 'time=2026-01-02T03:04:05.678Z level=INFO msg=Reconciled controller=site controllerGroup=example.com controllerKind=Site Site.name=shop Site.namespace=ns namespace=ns name=shop reconcileID=7cb6660a-0000-4000-8000-749fe72def9f err=<nil>'
    - 'time=2026-01-02T03:04:05.678Z level=DEBUG msg="Cache miss" controller=site controllerGroup=example.com controllerKind=Site Site.name=shop Site.namespace=ns namespace=ns name=shop reconcileID=7cb6660a-0000-4000-8000-749fe72def9f'
    - 'time=2026-01-02T03:04:05.678Z level=WARN msg="spec.size is deprecated" controller=site controllerGroup=example.com controllerKind=Site Site.name=shop Site.namespace=ns namespace=ns name=shop reconcileID=7cb6660a-0000-4000-8000-749fe72def9f'
- format: slog-default
  error: '2026/01/02 03:04:05 ERROR Reconciler error namespace=ns name=shop err="dial tcp 10.244.0.7:6379: connect: connection refused"'
  other:
    - '2026/01/02 03:04:05 INFO Reconciled namespace=ns name=shop'
- format: logrus-text
  error: 'time="2026-01-02T03:04:05Z" level=error msg="could not sync cluster: dial tcp 10.244.0.7:6379: connect: connection refused" cluster-name=ns/shop pkg=controller worker=0'
  other:
    - 'time="2026-01-02T03:04:05Z" level=info msg="cluster has been synced" cluster-name=ns/shop pkg=controller'
    - 'time="2026-01-02T03:04:05Z" level=debug msg="set log_level=error" cluster-name=ns/shop'
    - 'time="2026-01-02T03:04:05Z" level=warning msg="spec.size is deprecated" cluster-name=ns/shop'
- format: logrus-terminal
  error: "\u001b[31mERRO\u001b[0m[0012] could not sync cluster                        \u001b[31mcluster-name\u001b[0m=ns/shop \u001b[31merror\u001b[0m=\"dial tcp 10.244.0.7:6379: connect: connection refused\""
  other:
    - "\u001b[36mINFO\u001b[0m[0012] cluster has been synced                       \u001b[36mcluster-name\u001b[0m=ns/shop"
- format: logrus-json
  error: '{"error":"dial tcp 10.244.0.7:6379: connect: connection refused","level":"error","msg":"reconcile failed","name":"shop","namespace":"ns","time":"2026-01-02T03:04:05Z"}'
  other:
    - '{"level":"info","msg":"reconciled","name":"shop","namespace":"ns","time":"2026-01-02T03:04:05Z"}'
    - '{"level":"warning","msg":"spec.size is deprecated","name":"shop","namespace":"ns","time":"2026-01-02T03:04:05Z"}'
- format: zerolog-json
  error: '{"level":"error","error":"dial tcp 10.244.0.7:6379: connect: connection refused","name":"shop","namespace":"ns","time":"2026-01-02T03:04:05Z","message":"reconcile failed"}'
  other:
    - '{"level":"info","name":"shop","namespace":"ns","time":"2026-01-02T03:04:05Z","message":"reconciled"}'
    - '{"level":"debug","error":"not found","name":"shop","namespace":"ns","time":"2026-01-02T03:04:05Z","message":"creating Service"}'
    - '{"level":"warn","name":"shop","namespace":"ns","time":"2026-01-02T03:04:05Z","message":"spec.size is deprecated"}'
- format: zerolog-console
  error: '3:04AM ERR reconcile failed error="dial tcp 10.244.0.7:6379: connect: connection refused" name=shop namespace=ns'
  other:
    - '3:04AM INF reconciled name=shop namespace=ns'
    - '3:04AM DBG creating Service error="not found" name=shop namespace=ns'
    - '3:04AM WRN spec.size is deprecated name=shop namespace=ns'
- format: go-kit
  error: 'level=error ts=2026-01-02T03:04:05.678901Z caller=klog.go:116 component=k8s_client_runtime func=ErrorDepth msg="sync \"ns/shop\" failed: dial tcp 10.244.0.7:6379: connect: connection refused"'
  other:
    - 'level=info ts=2026-01-02T03:04:05.678901Z caller=operator.go:98 component=siteoperator key=ns/shop msg="sync site"'
    - 'ts=2026-01-02T03:04:05.678901Z caller=operator.go:99 level=debug key=ns/shop msg="nothing changed"'
    - 'level=warn ts=2026-01-02T03:04:05.678901Z caller=operator.go:77 key=ns/shop msg="spec.size is deprecated"'
- format: log4j2
  error: '2026-01-02 03:04:05 ERROR AbstractOperator:260 - Reconciliation #7(timer) Site(ns/shop): createOrUpdate failed'
  other:
    - '2026-01-02 03:04:05 INFO  AbstractOperator:510 - Reconciliation #7(timer) Site(ns/shop): reconciled'
    - '2026-01-02 03:04:05 DEBUG StatusDiff:41 - Reconciliation #7(timer) Site(ns/shop): Ignoring a difference'
    - '2026-01-02 03:04:05 WARN  SpecChecker:90 - Reconciliation #7(timer) Site(ns/shop): spec.size is deprecated'
    - "\tat io.example.SiteOperator.reconcile(SiteOperator.java:88) ~[operator.jar:1.0]"
- format: log4j2-warn
  error: '2026-01-02 03:04:05 WARN  AbstractOperator:537 - Reconciliation #7(timer) Site(ns/shop): Failed to reconcile'
  other:
    - '2026-01-02 03:04:05 INFO  AbstractOperator:510 - Reconciliation #7(timer) Site(ns/shop): reconciled'
- format: log4j2-ansi
  error: "\u001b[33m2026-01-02 03:04:05,678\u001b[m \u001b[36mi.j.o.p.e.EventProcessor      \u001b[m \u001b[1;31m[ERROR][ns/shop] Error during event processing ExecutionScope{ resource id: ResourceID{name='shop', namespace='ns'}, version: 812}"
  other:
    - "\u001b[33m2026-01-02 03:04:05,678\u001b[m \u001b[36mi.e.SiteReconciler            \u001b[m \u001b[32m[INFO ][ns/shop] Nothing to do"
- format: log4j2-json
  error: '{"instant":{"epochSecond":1767323045,"nanoOfSecond":678000000},"thread":"pool-1","level":"ERROR","loggerName":"io.example.SiteReconciler","message":"Reconcile failed","endOfBatch":false,"contextMap":{"resource.name":"shop","resource.namespace":"ns"}}'
  other:
    - '{"instant":{"epochSecond":1767323045,"nanoOfSecond":678000000},"thread":"pool-1","level":"INFO","loggerName":"io.example.SiteReconciler","message":"Reconciled","endOfBatch":false,"contextMap":{"resource.name":"shop","resource.namespace":"ns"}}'
    - '{"instant":{"epochSecond":1767323045,"nanoOfSecond":678000000},"thread":"pool-1","level":"WARN","loggerName":"io.example.SiteReconciler","message":"spec.size is deprecated","endOfBatch":false,"contextMap":{"resource.name":"shop","resource.namespace":"ns"}}'
- format: log4j2-ecs
  error: '{"@timestamp":"2026-01-02T03:04:05.678Z","log.level":"ERROR","message":"Reconcile failed","ecs.version":"1.2.0","log.logger":"io.example.SiteReconciler","resource.name":"shop","resource.namespace":"ns"}'
  other:
    - '{"@timestamp":"2026-01-02T03:04:05.678Z","log.level":"INFO","message":"Reconciled","ecs.version":"1.2.0","log.logger":"io.example.SiteReconciler","resource.name":"shop","resource.namespace":"ns"}'
- format: logback
  error: '03:04:05.678 [ReconcilerExecutor-sitereconciler-31] ERROR i.j.o.p.event.EventProcessor -- Error during event processing ExecutionScope{ resource id: ResourceID{name=''shop'', namespace=''ns''}, version: 812}'
  other:
    - '03:04:05.678 [ReconcilerExecutor-sitereconciler-31] INFO io.example.SiteReconciler -- Reconciled ns/shop'
    - '03:04:05.678 [ReconcilerExecutor-sitereconciler-31] DEBUG io.example.ErrorStatusHandler -- Cleared the error of ns/shop'
    - '03:04:05.678 [main] WARN io.example.SiteReconciler -- ns/shop: spec.size is deprecated'
- format: logback-json
  error: '{"@timestamp":"2026-01-02T03:04:05.678Z","@version":"1","message":"Reconcile failed","logger_name":"io.example.SiteReconciler","thread_name":"pool-1","level":"ERROR","level_value":40000,"resource.name":"shop","resource.namespace":"ns"}'
  other:
    - '{"@timestamp":"2026-01-02T03:04:05.678Z","@version":"1","message":"Reconciled","logger_name":"io.example.SiteReconciler","thread_name":"pool-1","level":"INFO","level_value":20000,"resource.name":"shop","resource.namespace":"ns"}'
- format: quarkus
  error: '2026-01-02 03:04:05,678 ERROR [io.jav.ope.pro.eve.EventProcessor] (ReconcilerExecutor-sitereconciler-31) Error during event processing ExecutionScope{ resource id: ResourceID{name=''shop'', namespace=''ns''}, version: 812}: java.net.ConnectException: Connection refused'
  other:
    - '2026-01-02 03:04:05,678 INFO  [io.exa.SiteReconciler] (ReconcilerExecutor-sitereconciler-31) Reconciled ns/shop'
    - '2026-01-02 03:04:05,678 DEBUG [io.jav.ope.pro.eve.EventProcessor] (ReconcilerExecutor-sitereconciler-31) Executing events for ExecutionScope{ resource id: ResourceID{name=''shop'', namespace=''ns''}, version: 812}'
    - '2026-01-02 03:04:05,678 WARN  [io.fab.kub.cli.dsl.int.VersionUsageUtils] (main) The client uses an unstable version of sites'
- format: quarkus-json
  error: '{"timestamp":"2026-01-02T03:04:05.678Z","sequence":41,"loggerClassName":"org.slf4j.impl.Slf4jLogger","loggerName":"io.example.SiteReconciler","level":"ERROR","message":"Reconcile failed","threadName":"pool-1","mdc":{"resource.kind":"Site","resource.name":"shop","resource.namespace":"ns"}}'
  other:
    - '{"timestamp":"2026-01-02T03:04:05.678Z","sequence":41,"loggerClassName":"org.slf4j.impl.Slf4jLogger","loggerName":"io.example.SiteReconciler","level":"INFO","message":"Reconciled","threadName":"pool-1","mdc":{"resource.kind":"Site","resource.name":"shop","resource.namespace":"ns"}}'
- format: josdk
  error: '2026-01-02 03:04:05,678 31 i.j.o.p.e.EventProcessor       [ERROR] Error during event processing ExecutionScope{ resource id: ResourceID{name=''shop'', namespace=''ns''}, version: 812}'
  other:
    - '2026-01-02 03:04:05,678 31 i.j.o.p.e.EventProcessor       [INFO ] Reconciling web page shop'
    - '2026-01-02 03:04:05,678 31 i.j.o.p.e.EventProcessor       [DEBUG] Event processing finished. Scope: ExecutionScope{ resource id: ResourceID{name=''shop'', namespace=''ns''}, version: 812}'
- format: josdk-retry
  error: '2026-01-02 03:04:05,678 31 i.j.o.p.e.EventProcessor       [WARN ] Uncaught error during event processing ExecutionScope{ resource id: ResourceID{name=''shop'', namespace=''ns''}, version: 812} - but another reconciliation will be attempted because a superseding event has been received or another retry attempt is pending.'
  other:
    - '2026-01-02 03:04:05,678 31 i.j.o.p.e.EventProcessor       [WARN ] No re-schedules allowed when delete event present. Will be ignored.'
- format: kopf-plain
  error: '[ns/shop] Handler ''create_fn'' failed with an exception and will try again in 60.0 seconds: no connection'
  other:
    - '[ns/shop] Handler ''create_fn'' succeeded.'
    - '[ns/shop] Creation is processed: 1 succeeded; 0 failed.'
- format: kopf-full
  error: '[2026-01-02 03:04:05,678] kopf.objects         [ERROR   ] [ns/shop] Handler ''create_fn'' failed with an exception and will try again in 60.0 seconds: no connection'
  other:
    - '[2026-01-02 03:04:05,678] kopf.objects         [INFO    ] [ns/shop] Handler ''create_fn'' succeeded.'
    - '[2026-01-02 03:04:05,678] kopf.objects         [INFO    ] [ns/shop] Creation is processed: 1 succeeded; 0 failed.'
    - '[2026-01-02 03:04:05,678] kopf.objects         [DEBUG   ] [ns/shop] Patching with: {''status'': {''kopf'': {''progress'': {''create_fn'': {''failure'': False}}}}}'
    - '[2026-01-02 03:04:05,678] kopf.objects         [WARNING ] [ns/shop] Patching failed with inconsistencies: (("remove", ("status",), {"create_fn": 1}, None),)'
- format: kopf-full-temporary
  error: '[2026-01-02 03:04:05,678] kopf.objects         [ERROR   ] [ns/shop] Handler ''create_fn'' failed temporarily: no connection'
  other:
    - '[2026-01-02 03:04:05,678] kopf.objects         [INFO    ] [ns/shop] Handler ''create_fn'' succeeded.'
- format: kopf-json
  error: '{"message": "Handler ''create_fn'' failed with an exception and will try again in 60.0 seconds: no connection", "timestamp": "2026-01-02T03:04:05.678901+00:00", "object": {"apiVersion": "example.com/v1", "kind": "Site", "name": "shop", "uid": "7cb6660a-0000-4000-8000-749fe72def9f", "namespace": "ns"}, "severity": "error"}'
  other:
    - '{"message": "Handler ''create_fn'' succeeded.", "timestamp": "2026-01-02T03:04:05.678901+00:00", "object": {"apiVersion": "example.com/v1", "kind": "Site", "name": "shop", "uid": "7cb6660a-0000-4000-8000-749fe72def9f", "namespace": "ns"}, "severity": "info"}'
    - '{"message": "Creation is processed: 1 succeeded; 0 failed.", "timestamp": "2026-01-02T03:04:05.678901+00:00", "object": {"apiVersion": "example.com/v1", "kind": "Site", "name": "shop", "uid": "7cb6660a-0000-4000-8000-749fe72def9f", "namespace": "ns"}, "severity": "info"}'
    - '{"message": "spec.size is deprecated", "timestamp": "2026-01-02T03:04:05.678901+00:00", "object": {"apiVersion": "example.com/v1", "kind": "Site", "name": "shop", "uid": "7cb6660a-0000-4000-8000-749fe72def9f", "namespace": "ns"}, "severity": "warn"}'
- format: python-basic
  error: 'ERROR:root:Reconcile of ns/shop failed: dial tcp 10.244.0.7:6379: connect: connection refused'
  other:
    - 'INFO:root:Reconciled ns/shop'
    - 'DEBUG:root:Handled KeyError for ns/shop'
    - 'WARNING:root:ns/shop: spec.size is deprecated'
- format: python-dashes
  error: '2026-01-02 03:04:05,678 - operator - ERROR - Reconcile of ns/shop failed: dial tcp 10.244.0.7:6379: connect: connection refused'
  other:
    - '2026-01-02 03:04:05,678 - operator - INFO - Reconciled ns/shop, 0 errors'
    - '2026-01-02 03:04:05,678 - operator - WARNING - ns/shop: spec.size is deprecated'
- format: python-json
  error: '{"asctime": "2026-01-02 03:04:05,678", "levelname": "ERROR", "name": "operator", "message": "Reconcile of ns/shop failed"}'
  other:
    - '{"asctime": "2026-01-02 03:04:05,678", "levelname": "INFO", "name": "operator", "message": "Reconciled ns/shop"}'
- format: tracing-ansi
  error: "\u001b[2m2026-01-02T03:04:05.678901Z\u001b[0m \u001b[31mERROR\u001b[0m \u001b[1mreconciling object\u001b[0m\u001b[1m{\u001b[0m\u001b[3mobject.ref\u001b[0m\u001b[2m=\u001b[0mSite.v1.example.com/shop.ns \u001b[3mobject.reason\u001b[0m\u001b[2m=\u001b[0mobject updated\u001b[1m}\u001b[0m\u001b[2m:\u001b[0m \u001b[2mcontroller\u001b[0m\u001b[2m:\u001b[0m reconcile failed: connection refused"
  other:
    - "\u001b[2m2026-01-02T03:04:05.678901Z\u001b[0m \u001b[32m INFO\u001b[0m \u001b[1mreconciling object\u001b[0m\u001b[1m{\u001b[0m\u001b[3mobject.ref\u001b[0m\u001b[2m=\u001b[0mSite.v1.example.com/shop.ns \u001b[3mobject.reason\u001b[0m\u001b[2m=\u001b[0mobject updated\u001b[1m}\u001b[0m\u001b[2m:\u001b[0m \u001b[2mcontroller\u001b[0m\u001b[2m:\u001b[0m Reconciling Site \"shop\" in ns"
    - "\u001b[2m2026-01-02T03:04:05.678901Z\u001b[0m \u001b[34mDEBUG\u001b[0m \u001b[1mreconciling object\u001b[0m\u001b[1m{\u001b[0m\u001b[3mobject.ref\u001b[0m\u001b[2m=\u001b[0mSite.v1.example.com/shop.ns \u001b[3mobject.reason\u001b[0m\u001b[2m=\u001b[0mobject updated\u001b[1m}\u001b[0m\u001b[2m:\u001b[0m \u001b[2mcontroller\u001b[0m\u001b[2m:\u001b[0m nothing changed"
    - "\u001b[2m2026-01-02T03:04:05.678901Z\u001b[0m \u001b[33m WARN\u001b[0m \u001b[1mreconciling object\u001b[0m\u001b[1m{\u001b[0m\u001b[3mobject.ref\u001b[0m\u001b[2m=\u001b[0mSite.v1.example.com/shop.ns \u001b[3mobject.reason\u001b[0m\u001b[2m=\u001b[0mobject updated\u001b[1m}\u001b[0m\u001b[2m:\u001b[0m \u001b[2mcontroller\u001b[0m\u001b[2m:\u001b[0m spec.size is deprecated"
- format: tracing-ansi-warn
  error: "\u001b[2m2026-01-02T03:04:05.678901Z\u001b[0m \u001b[33m WARN\u001b[0m \u001b[1mreconciling object\u001b[0m\u001b[1m{\u001b[0m\u001b[3mobject.ref\u001b[0m\u001b[2m=\u001b[0mSite.v1.example.com/shop.ns \u001b[3mobject.reason\u001b[0m\u001b[2m=\u001b[0mobject updated\u001b[1m}\u001b[0m\u001b[2m:\u001b[0m \u001b[2mcontroller\u001b[0m\u001b[2m:\u001b[0m reconcile failed: KubeError(Service(ConnectError))"
  other:
    - "\u001b[2m2026-01-02T03:04:05.678901Z\u001b[0m \u001b[32m INFO\u001b[0m \u001b[1mreconciling object\u001b[0m\u001b[1m{\u001b[0m\u001b[3mobject.ref\u001b[0m\u001b[2m=\u001b[0mSite.v1.example.com/shop.ns \u001b[3mobject.reason\u001b[0m\u001b[2m=\u001b[0merror policy requested retry\u001b[1m}\u001b[0m\u001b[2m:\u001b[0m \u001b[2mcontroller\u001b[0m\u001b[2m:\u001b[0m Reconciling Site \"shop\" in ns"
- format: tracing-plain
  error: '2026-01-02T03:04:05.678901Z ERROR stackable_operator::logging::controller: Failed to reconcile object controller.name="site.example.com" error=reconciler for object Site.v1.example.com/shop.ns failed error.sources=[connection refused]'
  other:
    - '2026-01-02T03:04:05.678901Z  INFO stackable_operator::logging::controller: Reconciled object controller.name="site.example.com" object=Site.v1.example.com/shop.ns'
- format: tracing-json
  error: '{"timestamp":"2026-01-02T03:04:05.678901Z","level":"ERROR","fields":{"message":"reconcile failed","error":"dial tcp 10.244.0.7:6379: connect: connection refused"},"target":"controller","span":{"object.reason":"error policy requested retry","object.ref":"Site.v1.example.com/shop.ns","name":"reconciling object"},"spans":[{"object.reason":"error policy requested retry","object.ref":"Site.v1.example.com/shop.ns","name":"reconciling object"}]}'
  other:
    - '{"timestamp":"2026-01-02T03:04:05.678901Z","level":"INFO","fields":{"message":"reconciled"},"target":"controller","span":{"object.reason":"error policy requested retry","object.ref":"Site.v1.example.com/shop.ns","name":"reconciling object"},"spans":[{"object.reason":"error policy requested retry","object.ref":"Site.v1.example.com/shop.ns","name":"reconciling object"}]}'
    - '{"timestamp":"2026-01-02T03:04:05.678901Z","level":"WARN","fields":{"message":"spec.size is deprecated"},"target":"controller","span":{"object.reason":"error policy requested retry","object.ref":"Site.v1.example.com/shop.ns","name":"reconciling object"},"spans":[{"object.reason":"error policy requested retry","object.ref":"Site.v1.example.com/shop.ns","name":"reconciling object"}]}'
- format: pino
  error: '{"level":50,"time":1767323045678,"pid":1,"hostname":"operator-0","name":"shop","namespace":"ns","err":{"type":"Error","message":"connect ECONNREFUSED 10.244.0.7:6379","stack":"Error: connect ECONNREFUSED\n    at connect (node:net:1:1)"},"msg":"reconcile failed"}'
  other:
    - '{"level":30,"time":1767323045678,"pid":1,"hostname":"operator-0","name":"shop","namespace":"ns","msg":"reconciled"}'
    - '{"level":20,"time":1767323045678,"pid":1,"hostname":"operator-0","name":"shop","namespace":"ns","err":{"message":"not found"},"msg":"creating Service"}'
    - '{"level":40,"time":1767323045678,"pid":1,"hostname":"operator-0","name":"shop","namespace":"ns","msg":"spec.size is deprecated"}'
- format: dotnet-console
  error: "fail: KubeOps.Operator.Queue.EntityRequeueBackgroundService[0]\n      Queued reconciliation for the entity of type V1Site for \"Site/shop\" failed."
  other:
    - "info: Example.SiteController[0]\n      Reconciled \"Site/shop\"."
    - "dbug: Example.SiteController[0]\n      Nothing changed in \"Site/shop\"."
    - "warn: Example.SiteController[0]\n      \"Site/shop\": spec.size is deprecated"
- format: dotnet-single-line
  error: 'fail: KubeOps.Operator.Queue.EntityRequeueBackgroundService[0] Queued reconciliation for the entity of type V1Site for "Site/shop" failed. System.Net.Sockets.SocketException (111): Connection refused'
  other:
    - 'info: Example.SiteController[0] Reconciled "Site/shop".'
- format: dotnet-json
  error: '{"EventId":0,"LogLevel":"Error","Category":"KubeOps.Operator.Queue.EntityRequeueBackgroundService","Message":"Queued reconciliation for the entity of type V1Site for \"Site/shop\" failed.","State":{"Kind":"Site","Name":"shop"}}'
  other:
    - '{"EventId":0,"LogLevel":"Information","Category":"KubeOps.Operator.Queue.EntityRequeueBackgroundService","Message":"Reconciled \"Site/shop\".","State":{"Kind":"Site","Name":"shop"}}'
    - '{"EventId":0,"LogLevel":"Warning","Category":"KubeOps.Operator.Queue.EntityRequeueBackgroundService","Message":"\"Site/shop\": spec.size is deprecated","State":{"Kind":"Site","Name":"shop"}}'
- format: serilog
  error: '[03:04:05 ERR] Queued reconciliation for the entity of type V1Site for "Site/shop" failed.'
  other:
    - '[03:04:05 INF] Reconciled "Site/shop".'
    - '[03:04:05 WRN] "Site/shop": spec.size is deprecated'
- format: structlog-console
  error: '2026-01-02 03:04:05 [error    ] cannot publish the record   name=shop'
  other:
    - '2026-01-02 03:04:05 [debug    ] no error so far   name=shop'
- format: go-log
  error: "2026/01/02 03:04:05 error syncing 'ns/shop': no credentials, requeuing"
  other:
    - '2026/01/02 03:04:05 reconciled name=shop logLevel=error'
- format: hclog-json
  error: '{"@level":"error","@message":"cannot publish the record","name":"shop"}'
  other:
    - '{"@level":"success","@message":"0 errors","name":"shop"}'
