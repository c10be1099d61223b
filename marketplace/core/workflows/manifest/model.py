"""workflow.json. The validator, the JSON Schema and the reference page all come from this."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from marketplace.core.base import limits
from marketplace.core.workflows.layout import DEFAULT_ENTRYPOINT, SANDCASTLE
from marketplace.core.workflows.manifest import fields
from marketplace.core.workflows.manifest.fields import Omissible


class Section(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, alias_generator=to_camel, defer_build=True)


class Sandcastle(Section):
    package_name: fields.PackageName = Field(
        default=SANDCASTLE, description="The npm package that runs the workflow."
    )
    version_range: fields.VersionRange = Field(
        description="The releases of that package that you have tested with, as an npm range "
        "such as `>=0.12.0 <0.14.0`."
    )
    entrypoint: fields.ListedPath = Field(
        default=DEFAULT_ENTRYPOINT,
        description="The script that calls `run()`. It must be one of `files`.",
    )


class Agent(Section):
    role: fields.Name = Field(description="What your code calls this agent, such as `reviewer`.")
    provider: fields.Provider = Field(description="The coding agent that plays the role.")
    model: fields.Name = Field(description="The model that your code asks the provider for.")
    parallel: bool = Field(default=False, description="True if several copies run at once.")


class EnvVariable(Section):
    name: fields.EnvName = Field(
        description="The variable: letters, digits and `_`, with no digit first."
    )
    required: bool = Field(description="True if the workflow cannot run without it.")
    description: Omissible[str] = Field(
        default=None, description="Tells an installer why it is needed and where to get it."
    )


class Disclosures(Section):
    host_hooks: list[str] = Field(
        default=[],
        description="The exact text of each hook command that runs on the installer's machine.",
    )
    sandbox_hooks: list[str] = Field(
        default=[], description="The exact text of each hook command that runs in the sandbox."
    )
    network_access: str = Field(
        default="",
        description="Which services the workflow contacts, in your own words. "
        "Required if its code uses the network.",
    )
    uses_shell_expansion: bool = Field(
        default=False, description="True if a prompt file runs commands with `` !`command` ``."
    )


class TopologyNode(Section):
    id: fields.Name = Field(description="The name that edges use. No two nodes may share one.")
    role: fields.Name | None = Field(
        description="A role from `agents`, or `null` for a step that no agent does."
    )
    label: fields.Name = Field(description="The words on the node.")
    kind: Omissible[fields.Label] = Field(
        default=None, description="The sort of step, such as `git`, where no agent does it."
    )
    fan_out: bool = Field(
        default=False, description="True to draw the node as a stack of parallel copies."
    )


class TopologyEdge(Section):
    source: fields.Name = Field(alias="from", description="The `id` of the node that it leaves.")
    target: fields.Name = Field(alias="to", description="The `id` of the node that it points at.")
    label: Omissible[fields.Label] = Field(
        default=None, description="Words beside the arrow, such as when it is taken."
    )
    loop: bool = Field(
        default=False, description="True if it sends work back to an earlier step. Drawn dashed."
    )


class Topology(Section):
    nodes: list[TopologyNode] = Field(max_length=limits.GRAPH_NODES, description="The steps.")
    edges: list[TopologyEdge] = Field(
        max_length=limits.GRAPH_EDGES, description="The arrows from one step to the next."
    )


class Manifest(Section):
    """Describes a Sandcastle workflow package."""

    model_config = ConfigDict(title="workflow.json")

    schema_url: Omissible[str] = Field(
        default=None,
        alias="$schema",
        description="Where your editor finds this schema. Any URL is accepted.",
    )
    schema_version: fields.SchemaVersion = Field(description="The edition of this format.")
    name: fields.Name = Field(description="The title on the workflow's page and cards.")
    slug: fields.Slug = Field(
        description="The second half of the handle `author/slug`: 3 to 64 lower-case letters, "
        "digits and hyphens. Each of your workflows has its own."
    )
    version: fields.Version = Field(
        description="A strict semantic version, such as `1.2.0`. Each can be published only once."
    )
    description: fields.Description = Field(
        description="What the workflow does, for cards and search results."
    )
    license: fields.Licence = Field(
        description="An SPDX identifier such as `MIT`, or an expression of several."
    )
    tags: list[fields.Tag] = Field(
        default=[],
        max_length=limits.TAGS,
        description="Any words that people might browse by. `Code Review` becomes `code-review`.",
    )
    sandbox_providers: list[fields.Sandbox] = Field(
        default=[], description="The sandboxes that the workflow can run in."
    )
    files: list[fields.ListedPath] = Field(
        max_length=limits.FILES,
        json_schema_extra={"minItems": 1},  # the entrypoint, at least
        description="Every file that an install writes, as a path from the manifest's folder. "
        "Each starts with `.sandcastle/`.",
    )
    shared_folder: Omissible[bool] = Field(
        default=None,
        description="True if `.sandcastle/` holds other workflows too. Then `files` need list "
        "only what the entrypoint reaches. `init --entrypoint` sets it.",
    )
    repository_directory: Omissible[fields.Directory] = Field(
        default=None, description="The package's folder in its repository, if not the top one."
    )
    homepage: Omissible[fields.Url] = Field(
        default=None, description="An `http` or `https` link to more about the workflow."
    )
    post_install_notes: Omissible[str] = Field(
        default=None, description="Next steps, shown as plain text once an install ends. Never run."
    )
    sandcastle: Sandcastle = Field(description="Which Sandcastle it needs, and where it starts.")
    agents: list[Agent] = Field(default=[], description="The agents that the entrypoint runs.")
    env: list[EnvVariable] = Field(
        default=[],
        description="The environment variables to set, as in `.sandcastle/.env.example`.",
    )
    disclosures: Disclosures = Field(
        description="What the workflow does besides running agents. Write `{}` for nothing."
    )
    topology: Omissible[Topology] = Field(
        default=None,
        description="The graph for the diagram and share card. Without it, one is inferred "
        "from the code.",
    )

    def to_json(self) -> dict[str, Any]:
        """As the author wrote it, with defaults filled in and unknown keys dropped."""
        data = self.model_dump(by_alias=True, exclude_none=True)
        for node in data.get("topology", {}).get("nodes", ()):
            node.setdefault("role", None)
        return data
