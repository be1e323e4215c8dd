"""What kind of text each field of a report holds. One that is not named here is free text."""

# syclcheck's own words, and identifiers that it made.
OWN = frozenset(
    {
        *("check", "checks_run", "status", "outcome", "experiment", "state", "origin", "backend", "type", "id"),
        *("physical_id", "selector", "parent", "devices", "targets", "aspects", "hidden_by", "choices", "links"),
        *("affects", "created", "syclcheck_version", "architecture", "address", "pci_address", "mode"),
        *("installer", "conda_tool", "shell", "torch_build", "kind", "defect", "context", "details key"),
        *("variables key", "environment key", "choices key", "libraries key", "tools key", "excerpts key"),
        "built_in_adapters",
    }
)
# One path each, whatever characters it has.
PATHS = frozenset(
    {
        *(
            "path",
            "prefix",
            "real_prefix",
            "folders",
            "runtime",
            "adapters",
            "dpctl",
            "loaded",
            "driver_library",
            "library",
            "libraries",
        ),
        *("library_path", "library_path key", "other_runtimes key", "resolved", "resolved key", "settings_file"),
        *("drivers_loaded", "damaged", "python", "activation_script"),
    }
)
VARIABLES = frozenset({"variables", "environment"})
VERSIONS = frozenset({"kernel", "packages", "python_packages", "other_runtimes", "release", "python_version"})
PACKAGE_NAMES = frozenset({"packages key", "python_packages key"})
# What a maker calls its product. A slash or a dot in these is no path or host.
PRODUCTS = frozenset(
    {
        *("name", "names", "platform", "platform_version", "platform_vendor", "vendor", "version", "driver_version"),
        *("ip_version", "ip_versions", "cpu", "system", "distribution", "machine", "project", "driver", "releases"),
    }
)
