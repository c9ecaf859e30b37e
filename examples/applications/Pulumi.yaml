name: linkerd-applications
description: A platform stack with Linkerd, and an application stack under default deny
runtime: nodejs
