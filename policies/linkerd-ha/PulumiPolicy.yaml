runtime: nodejs
description: Linkerd's high-availability checks, before anything is applied
