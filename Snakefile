include: "workflow/Snakefile"


# An included file's default target does not carry over.
rule default:
    default_target: True
    input:
        rules.all.input,
