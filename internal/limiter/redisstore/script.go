package redisstore

import (
	"embed"
	"fmt"
	"regexp"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

//go:embed script/*.lua
var scriptFiles embed.FS

var (
	includeLine  = regexp.MustCompile(`(?m)^ *-- include (\S+)$`)
	scriptSource = included("main.lua")
	script       = redis.NewScript(scriptSource)
)

// included is the text of one of the script's files or, for "algorithms", a branch for each algorithm.
func included(name string) (text string) {
	if name == "algorithms" {
		for _, a := range slices.Concat(algorithm.All, algorithm.Internal) {
			if a.Lua != "" {
				text += fmt.Sprintf("elseif kind == %d then\n%s", a.Kind, a.Lua)
			}
		}
		return text
	}
	file, err := scriptFiles.ReadFile("script/" + name)
	if err != nil {
		panic(err)
	}
	return includeLine.ReplaceAllStringFunc(string(file), func(line string) string {
		return included(includeLine.FindStringSubmatch(line)[1])
	})
}
