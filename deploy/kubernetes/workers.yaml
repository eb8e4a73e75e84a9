apiVersion: v1
kind: Service
metadata:
  name: voxfit
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: voxfit
  ports:
    - name: http
      port: 6066
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: voxfit
spec:
  serviceName: voxfit
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: voxfit
  template:
    metadata:
      labels:
        app.kubernetes.io/name: voxfit
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "6066"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would set VOXFIT_* variables
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: worker
          image: voxfit
          args: [worker, --config, /etc/voxfit/voxfit.toml]
          env:
            - name: VOXFIT_SASL_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: voxfit
                  key: sasl-password
                  optional: true
          ports:
            - name: http
              containerPort: 6066
          startupProbe:
            httpGet:
              path: /healthz
              port: http
            failureThreshold: 30
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 10
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            timeoutSeconds: 10
          resources:
            requests:
              cpu: 500m
              memory: 2Gi
            limits:
              memory: 2Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: state
              mountPath: /var/lib/voxfit
            - name: config
              mountPath: /etc/voxfit
            - name: secret
              mountPath: /etc/voxfit-secret
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: config
          configMap:
            name: voxfit
        - name: secret
          secret:
            secretName: voxfit
            defaultMode: 0440
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 32Gi
