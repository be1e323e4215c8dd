"""How containers and schedulers show themselves, and how each kind of container is given a GPU's group."""

# Each engine's own documentation names the file that it leaves.
FLATPAK = "Flatpak"
MARKER_FILES = {
    "/.flatpak-info": FLATPAK,
    "/.dockerenv": "Docker",
    "/run/.containerenv": "Podman",
    "/.singularity.d": "Apptainer",
}
SCHEDULER_VARIABLES = {
    "SLURM_JOB_ID": "Slurm",
    "PBS_JOBID": "PBS",
    "LSB_JOBID": "LSF",
    "KUBERNETES_SERVICE_HOST": "Kubernetes",
}
# What the kernel shows for a group that a user namespace does not map.
UNMAPPED_GID = 65534
JOINING_A_GROUP = {
    "Docker": "Start the container with --group-add {gid}.",
    "Podman": "Start the container with --group-add {gid}.",
    "Kubernetes": "Add {gid} to supplementalGroups in the pod's securityContext.",
    "Apptainer": "Apptainer cannot add groups. Join the group {gid} on the host, and log in there again.",
    FLATPAK: "Outside the sandbox, join the group of the GPU's device file, which is usually render, and log in again.",
}
# containers/podman#10166
ROOTLESS_PODMAN = "Join that file's group on the host, then start the container with crun and --group-add keep-groups."
UNMAPPED_GROUP = "That file's group is not mapped into this container. Map it on the host, as with lxc.idmap for LXC."
