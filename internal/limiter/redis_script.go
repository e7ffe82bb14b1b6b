package limiter

import (
	"embed"
	"strings"

	"github.com/redis/go-redis/v9"
)

//go:embed lua/*.lua
var luaFiles embed.FS

var scriptSource = joinLua(
	"prelude", "shortcut", "algorithm", "bucket", "warm_up", "window", "sliding_window", "sliding_log", "concurrency",
	"call", "checks", "tickets", "upkeep", "driver")

var script = redis.NewScript(scriptSource)

func joinLua(names ...string) string {
	var source strings.Builder
	for _, name := range names {
		text, err := luaFiles.ReadFile("lua/" + name + ".lua")
		if err != nil {
			panic(err)
		}
		source.Write(text)
	}
	return source.String()
}
