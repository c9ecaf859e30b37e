apiVersion: v2
name: linkerd-control-plane
description: A small stand-in for Linkerd's chart of this name, with the same values
version: 2026.6.3
