runtime: nodejs
description: Mistakes in meshed workloads and their access policies, before anything is applied
