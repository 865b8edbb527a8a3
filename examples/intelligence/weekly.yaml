# yaml-language-server: $schema=../../schemas/workflow.schema.json
#
# Every Monday at nine, research each of our 20 competitors, merge the findings, ask me if the risk is high, write the
# report with the chart that an earlier step made, and tell the customer's system:
#
#   errandry schedule add weekly --cron "0 9 * * MON" --workflow weekly.yaml --customer acme
#   errandry webhook add https://acme.example.test/hooks --customer acme --event "run.*"
name: weekly-watch

parameters:
  competitors:
    type: array
    default:
      [
        Aldmere,
        Brindlecove,
        Cairnlow,
        Dunmarrow,
        Elverstoke,
        Fennowick,
        Frostwick,
        Glimmerholt,
        Harrowmere,
        Islecroft,
        Juniperlock,
        Kestrelmoor,
        Larkenfell,
        Mossgiel,
        Nimbleberry,
        Northwold,
        Ottervane,
        Pellingrove,
        Quillmarsh,
        Tundrel,
      ]

steps:
  # No agent is named, so a task that one agent fails goes to another.
  - id: research
    forEach: ${params.competitors}
    concurrency: 5
    tolerate: 2
    capability: competitor-monitoring
    input:
      competitors: ["${item}"]

  # Its result comes with a chart.
  - id: risk
    capability: risk-assessment
    input:
      findings: ${steps.research}

  - id: decide
    if: steps.risk.level == "high"
    ask: "The risk is high. ${steps.risk.verdict} Shall the report be written?"
    choices: [yes, no]
    timeout: 8h
    default: yes

  # It also runs in a week when nobody was asked.
  - id: write
    if: steps.decide != "no"
    capability: report-generation
    filesFrom: [risk]
    input:
      title: The week to ${run.date}
      materials: ${steps.risk.risks}

report:
  title: { en: "Competitor watch, ${run.date}", zh: "竞品周报 ${run.date}" }
  sections:
    - { title: { en: In short, zh: 概要 }, step: risk, fields: verdict }
    - { title: { en: Risks, zh: 风险 }, step: write, fields: report }
    - { title: { en: Each competitor, zh: 各竞品动态 }, step: risk, fields: competitors }
