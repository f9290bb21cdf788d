variable "path" {
  description = "A UTF-8 CSV file with the columns name and address. Other columns are ignored."
  type        = string
}

locals {
  lines = [for line in split("\n", replace(trimprefix(file(var.path), "\ufeff"), "/\r\n?/", "\n")) : line if trimspace(line) != ""]

  # The header is the first line that has both columns, whatever separates them; a title may stand above it.
  header = try(flatten([
    for index, line in local.lines : [
      for separator in [",", ";", "\t"] : [
        for columns in [[for cell in split(separator, lower(line)) : trim(trimspace(cell), "\" ")]] :
        { index = index, separator = separator, columns = columns }
        if join(",", sort([for column in columns : column if contains(["address", "name"], column)])) == "address,name"
      ]
    ]
  ])[0], null)
}

locals {
  # csvdecode knows only commas, so they trade places with the separator, and back again in each name.
  comma     = "\u0001"
  separator = try(local.header.separator, ",")
  columns   = try(local.header.columns, ["name", "address"])
  body      = join("\n", try(slice(local.lines, local.header.index + 1, length(local.lines)), []))
  records = csvdecode(join("\n", [
    join(",", [for index, column in local.columns : contains(["name", "address"], column) ? column : index]),
    local.separator == "," ? local.body : replace(replace(local.body, ",", local.comma), local.separator, ","),
  ]))

  rows = [
    for record in local.records : {
      name    = trimspace(replace(replace(record.name, ",", local.separator), local.comma, ","))
      address = replace(lower(trimspace(record.address)), "/\\s*/[0-9]+$/", "")
    } if trimspace("${record.name}${record.address}") != ""
  ]

  cells_above = split(local.separator, join(local.separator, try(slice(local.lines, 0, local.header.index), [])))

  by_name    = { for row in local.rows : row.name => row.address... }
  by_address = { for row in local.rows : row.address => row.name... }

  problems = concat(
    local.header == null ? ["no line has one column \"name\" and one column \"address\""] : [],
    local.header != null && length(local.rows) == 0 ? ["there are no rows below the header"] : [],
    [for cell in local.cells_above : "${jsonencode(cell)} stands above the header" if can(regex("^[\" ]*([0-9]+(\\.[0-9]+){3}|[0-9A-Fa-f]{4}:[0-9A-Fa-f:]+)(/[0-9]+)?[\" ]*$", cell))],
    [for row in local.rows : "${jsonencode(row.address)} has no name" if row.name == ""],
    [for row in local.rows : "${jsonencode(row.name)} has ${jsonencode(row.address)} in place of an IP address" if !can(cidrhost("${row.address}/32", 0))],
    [for name, addresses in local.by_name : "${jsonencode(name)} has several addresses: ${jsonencode(addresses)}" if length(distinct(addresses)) > 1],
    [for address, names in local.by_address : "${jsonencode(address)} has several names: ${jsonencode(names)}" if length(distinct(names)) > 1],
  )
}

output "addresses" {
  description = "Each row's address, by name."
  value       = { for name, addresses in local.by_name : name => addresses[0] }

  # A row that was skipped would lose its claim, so any doubt stops the plan.
  precondition {
    condition     = length(local.problems) == 0
    error_message = "In ${var.path}: ${join("; ", local.problems)}."
  }
}
