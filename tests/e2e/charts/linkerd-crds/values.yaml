installGatewayAPI: false
