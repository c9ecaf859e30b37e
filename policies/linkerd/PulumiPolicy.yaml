runtime: nodejs
description: The policies of linkerd-ha and linkerd-pki in one process
