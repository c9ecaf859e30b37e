import meshwright_linkerd as linkerd
import pulumi
import pulumi_kubernetes as k8s

config = pulumi.Config()
# The empty kubeconfig stands for the files that kubectl would use.
cluster = k8s.Provider("cluster", kubeconfig="", context=config.require("context"))

mesh = linkerd.Mesh(
    "mesh",
    linkerd_version="2.20",
    high_availability=True,
    control_plane={"charts": config.get("charts"), "values": {"proxy": {"logLevel": "warn"}}},
    opts=pulumi.ResourceOptions(providers=[cluster]),
)

pulumi.export("expiries", mesh.expiries)
