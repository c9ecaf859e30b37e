runtime: nodejs
description: Linkerd's certificate checks, before anything is applied
