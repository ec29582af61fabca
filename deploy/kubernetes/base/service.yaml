# Gives each pod a name in DNS: train-0.train, train-1.train, and so on.
apiVersion: v1
kind: Service
metadata:
  name: train
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: train
  ports:
    - name: rendezvous
      port: 29500
