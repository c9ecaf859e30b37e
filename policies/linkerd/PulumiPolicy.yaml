runtime: nodejs
description: The policies of linkerd-ha, linkerd-pki and linkerd-workloads in one process
