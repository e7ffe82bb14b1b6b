local typedefs = require("kong.db.schema.typedefs")

return {
  name = "headgate",
  fields = {
    { protocols = typedefs.protocols_http },
    { config = {
      type = "record",
      fields = {
        { url = { type = "string", required = true, default = "http://127.0.0.1:8080", match = "^https?://[^/@%s]+/?$" } },
        { key = { type = "string", referenceable = true, encrypted = true } },
        { tenant = { type = "string" } },
        { units = {
          type = "map", len_max = 32,
          keys = { type = "string", len_max = 128, match = "^[%w_.:/-]+$" },
          values = { type = "integer", between = { 0, 1e12 } },
        } },
        { fail_open = { type = "boolean", required = true, default = false } },
        { allow_origin = { type = "string", required = true, default = "*" } },
        { timeout_ms = { type = "integer", required = true, default = 5000, between = { 1, 60000 } } },
        { max_wait_ms = { type = "integer", required = true, default = 10000, between = { 0, 55000 } } },
        { queue_size = { type = "integer", required = true, default = 10000, between = { 1, 1000000 } } },
      },
    } },
  },
  entity_checks = {
    { at_least_one_of = { "config.key", "config.tenant" } },
  },
}
