/**
 * The keys that Linkerd's charts have or read, from 2.14 on, below each map. A map that is not listed is free-form, apart
 * from resources and probes. The soak `chart-values` holds this list to the real charts.
 */
export const CHART_KEYS: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  "linkerd-control-plane": {
    "": `cliVersion clusterDomain clusterNetworks cniEnabled commonLabels configReaders controlPlaneTracing
      controlPlaneTracingNamespace controllerGID controllerImage controllerImageVersion
      controllerLogFormat controllerLogLevel controllerReplicas controllerResources controllerUID
      deploymentStrategy destinationProxyResources destinationResources disableHeartBeat disableIPv6
      enableEndpointSlices enableH2Upgrade enablePSP enablePodAntiAffinity enablePodDisruptionBudget
      enablePprof heartbeatResources heartbeatSchedule highAvailability identityProxyResources
      identityResources identityTrustAnchorsPEM identityTrustDomain imagePullPolicy imagePullSecrets
      linkerdVersion nodeAffinity nodeSelector podAnnotations podLabels policyControllerResources
      priorityClassName prometheusUrl proxyContainerName proxyInjectorProxyResources
      proxyInjectorResources revisionHistoryLimit runtimeClassName spValidatorResources tolerations
      webhookFailurePolicy`,
    "controller.podDisruptionBudget": "maxUnavailable",
    "controller.tracing": "enabled",
    "controller.tracing.collector": "endpoint",
    "debugContainer.image": "name pullPolicy version",
    destinationController: `additionalArgs additionalEnv experimentalArgs experimentalEnv livenessProbe
      meshedHttp2ClientProtobuf podAnnotations readinessProbe`,
    egress: "globalEgressNetworkNamespace",
    heartbeat: "additionalEnv experimentalEnv",
    identity: `additionalEnv experimentalEnv externalCA livenessProbe podAnnotations readinessProbe
      serviceAccountTokenProjection`,
    "identity.issuer": "clockSkewAllowance issuanceLifetime scheme",
    "identity.issuer.tls": "crtPEM keyPEM",
    "identity.kubeAPI": "clientBurst clientQPS",
    kubeAPI: "clientBurst clientQPS",
    networkValidator: "connectAddr enableSecurityContext listenAddr logFormat logLevel securityContext timeout",
    podMonitor: "enabled labels scrapeInterval scrapeTimeout",
    "podMonitor.controller": "enabled honorTimestamps namespaceSelector",
    "podMonitor.proxy": "enabled honorTimestamps",
    "podMonitor.serviceMirror": "enabled honorTimestamps",
    policyController: `additionalArgs experimentalArgs livenessProbe logLevel probeNetworks readinessProbe resources`,
    "policyController.image": "name pullPolicy version",
    policyValidator: "caBundle crtPEM externalSecret injectCaFrom injectCaFromSecret keyPEM namespaceSelector",
    profileValidator: "caBundle crtPEM externalSecret injectCaFrom injectCaFromSecret keyPEM namespaceSelector",
    proxy: `accessLog additionalEnv await component cores defaultInboundPolicy
      disableInboundProtocolDetectTimeout disableOutboundProtocolDetectTimeout enableExternalProfiles
      enableShutdownEndpoint experimentalEnv gid inboundConnectTimeout inboundDiscoveryCacheUnusedTimeout
      isGateway isIngress livenessProbe loadTrustBundleFromConfigMap logFormat logHTTPHeaders logLevel
      nativeSidecar opaquePorts outboundConnectTimeout outboundDiscoveryCacheUnusedTimeout
      outboundTransportMode podInboundPorts readinessProbe requireIdentityOnInboundPorts
      requireTLSOnInboundPorts resources securityContext shutdownGracePeriod startupProbe uid
      waitBeforeExitSeconds`,
    "proxy.capabilities": "add drop",
    "proxy.control.streams": "idleTimeout initialTimeout lifetime",
    "proxy.image": "name pullPolicy version",
    "proxy.inbound.server.http2": "keepAliveInterval keepAliveTimeout",
    "proxy.metrics": "hostnameLabels",
    "proxy.outbound.server.http2": "keepAliveInterval keepAliveTimeout",
    "proxy.ports": "admin control inbound outbound",
    "proxy.runtime.workers": "maximumCPURatio minimum",
    "proxy.saMountPath": "mountPath name readOnly",
    "proxy.tracing": "enable enabled labels protocol traceServiceName",
    "proxy.tracing.collector": "endpoint",
    "proxy.tracing.collector.meshIdentity": "namespace serviceAccountName",
    proxyInit: `closeWaitTimeoutSecs ignoreInboundPorts ignoreOutboundPorts iptablesMode kubeAPIServerPorts
      logFormat logLevel privileged resources runAsGroup runAsRoot runAsUser skipSubnets xtMountPath`,
    "proxyInit.capabilities": "add drop",
    "proxyInit.image": "name pullPolicy version",
    "proxyInit.saMountPath": "mountPath name readOnly",
    proxyInjector: `additionalEnv caBundle crtPEM experimentalEnv externalSecret injectCaFrom injectCaFromSecret keyPEM
      livenessProbe namespaceSelector objectSelector podAnnotations readinessProbe timeoutSeconds`,
    spValidator: "additionalEnv experimentalEnv livenessProbe readinessProbe",
  },
  "linkerd-viz": {
    "": `cliVersion clusterDomain cniEnabled commonLabels createNamespaceMetadataJob defaultGID
      defaultImagePullPolicy defaultLogFormat defaultLogLevel defaultRegistry defaultUID enablePSP
      enablePodAntiAffinity enablePodDisruptionBudget enablePprof identityTrustDomain imagePullSecrets
      jaegerUrl linkerdNamespace linkerdVersion nodeSelector podAnnotations podLabels
      prometheusCredsSecret prometheusUrl proxyContainerName revisionHistoryLimit tolerations`,
    dashboard: "GID UID enforcedHostRegexp logFormat logLevel proxy replicas resources restrictPrivileges",
    "dashboard.image": "name pullPolicy registry tag",
    "dashboard.service": "annotations labels",
    grafana: "externalUrl uidPrefix url",
    metricsAPI: "GID UID logFormat logLevel nodeSelector proxy replicas resources tolerations",
    "metricsAPI.image": "name pullPolicy registry tag",
    "metricsAPI.service": "annotations",
    namespaceMetadata: "nodeSelector tolerations",
    "namespaceMetadata.image": "name pullPolicy registry tag",
    prometheus: `alertRelabelConfigs alertmanagers args enabled globalConfig logFormat logLevel metricRelabelConfigs
      nodeSelector podAnnotations proxy remoteWrite resources ruleConfigMapMounts scrapeConfigs
      sidecarContainers tolerations`,
    "prometheus.image": "name pullPolicy registry tag",
    "prometheus.persistence": "accessMode size storageClass",
    tap: `GID UID caBundle crtPEM externalSecret ignoreHeaders injectCaFrom injectCaFromSecret keyPEM
      logFormat logLevel proxy replicas resources`,
    "tap.image": "name pullPolicy registry tag",
    "tap.service": "annotations",
    tapInjector: `GID UID caBundle crtPEM externalSecret failurePolicy injectCaFrom injectCaFromSecret keyPEM
      logFormat logLevel namespaceSelector objectSelector proxy replicas resources`,
    "tapInjector.image": "name pullPolicy registry tag",
    "tapInjector.service": "annotations",
  },
  "linkerd-multicluster": {
    "": `cliVersion cniEnabled commonLabels controllers createNamespaceMetadataJob enableNamespaceCreation
      enablePSP enablePodAntiAffinity identityTrustDomain imagePullPolicy imagePullSecrets
      linkerdNamespace linkerdVersion nodeSelector podAnnotations podLabels proxyOutboundPort
      remoteMirrorServiceAccount remoteMirrorServiceAccountName revisionHistoryLimit
      serviceMirrorAdditionalEnv serviceMirrorExperimentalEnv tolerations`,
    controllerDefaults: `GID UID enableHeadlessServices enablePodAntiAffinity enablePprof logFormat logLevel nodeAffinity
      nodeSelector replicas resources retryLimit tolerations`,
    "controllerDefaults.gateway": "enabled",
    "controllerDefaults.gateway.probe": "port",
    "controllerDefaults.image": "name pullPolicy version",
    gateway: `GID UID deploymentAnnotations enabled healthCheckNodePort loadBalancerClass loadBalancerIP
      loadBalancerSourceRanges name nodePort nodeSelector pauseImage port replicas serviceAnnotations
      serviceExternalTrafficPolicy serviceType terminationGracePeriodSeconds tolerations`,
    "gateway.probe": "nodePort path port seconds",
    localServiceMirror: `GID UID additionalEnv enablePprof excludedAnnotations excludedLabels experimentalEnv
      federatedServiceSelector logFormat logLevel replicas resources serviceMirrorRetryLimit`,
    "localServiceMirror.image": "name pullPolicy version",
    namespaceMetadata: "nodeSelector tolerations",
    "namespaceMetadata.image": "name pullPolicy registry tag",
  },
  "linkerd2-cni": {
    "": `commonLabels destCNIBinDir destCNINetDir disableIPv6 enablePSP extraInitContainers
      ignoreInboundPorts ignoreOutboundPorts imagePullSecrets inboundProxyPort iptablesMode logLevel
      nodeAffinity outboundProxyPort podLabels portsToRedirect priorityClassName privileged proxyAdminPort
      proxyControlPort proxyGID proxyUID resources revisionHistoryLimit tolerations updateStrategy
      useWaitFlag`,
    image: "name pullPolicy version",
    repairController: "enableSecurityContext enabled logFormat logLevel resources",
  },
};
