#!/bin/sh
# In the style of a cloud with libfabric below NCCL.
export FI_PROVIDER=efa FI_EFA_USE_DEVICE_RDMA=1 OFI_NCCL_PROTOCOL=RDMA
export NCCL_NET="AWS Libfabric" NCCL_PROTO=simple NCCL_DEBUG=warn
export NCCL_SOCKET_IFNAME=^docker,lo,veth NCCL_BUFFSIZE=8388608 NCCL_P2P_NET_CHUNKSIZE=524288
export NCCL_TUNER_PLUGIN=/opt/ofi/lib/libnccl-ofi-tuner.so
