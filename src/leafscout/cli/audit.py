import json

import typer

from leafscout.cli.options import Data, Overwrite, Report, TableOrJson
from leafscout.files import claim_output
from leafscout.reports.text_table import text_table


def audit(
    data: Data,
    output_format: TableOrJson = "table",
    report: Report = None,
    overwrite: Overwrite = False,
) -> None:
    """Find copies across splits, a background that gives the class away, and wrong labels.

    Example: leafscout audit my-photos/ --report audit.html
    """
    from leafscout.audit.run import audit
    from leafscout.audit.summary import tables
    from leafscout.datasets.read import read_datasets
    from leafscout.reports.html import write_page

    if report:
        claim_output(report, overwrite=overwrite)
    findings = audit(read_datasets(data))
    if report:
        title = f"Audit of {', '.join(map(str, data))}"
        write_page(report, "audit.html", title=title, findings=findings, tables=tables(findings))
    if output_format == "json":
        print(json.dumps(findings.model_dump()))
    else:
        print(*map(text_table, tables(findings).values()), sep="\n\n")
    raise typer.Exit(1 if findings.unreadable else 0)
