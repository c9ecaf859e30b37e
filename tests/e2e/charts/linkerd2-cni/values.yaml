proxyUID: 2102
repairController: { enabled: false }
