apiVersion: batch/v1
kind: CronJob
metadata: { name: status, namespace: meshwright }
spec:
  schedule: "*/10 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 300
      template:
        spec:
          serviceAccountName: status
          restartPolicy: Never
          containers:
            - name: status
              image: registry.example.com/meshwright:0.1.0
              env:
                - { name: PUSHGATEWAY, value: "http://pushgateway.monitoring:9091" }
              # The verdict is in the metrics, so the job fails only if they do not arrive.
              command:
                - sh
                - -c
                - >-
                  meshwright status --no-secrets --trial-namespace meshwright-trial --format prometheus |
                  curl --silent --show-error --fail -X PUT --data-binary @- "$PUSHGATEWAY/metrics/job/meshwright"
              resources:
                requests: { cpu: 100m, memory: 128Mi }
                limits: { memory: 512Mi }
              securityContext:
                runAsNonRoot: true
                runAsUser: 1000
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
                seccompProfile: { type: RuntimeDefault }
