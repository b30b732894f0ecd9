apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: alibi
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      # For 500,000 jobs a day: see "Disk" in docs/performance.md.
      storage: 20Gi
