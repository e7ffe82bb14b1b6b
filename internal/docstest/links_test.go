package docstest_test

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`]*`")
	linkTarget  = regexp.MustCompile(`(?:\]\(|<img src=")([^)"\s]+)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestEveryRelativeLinkResolves(t *testing.T) {
	for _, page := range pages(t) {
		for _, link := range relativeLinks(readPage(t, page)) {
			file, anchor, _ := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			_, err := os.Stat(filepath.Join(root, target))
			if assert.NoError(t, err, "%s links to %s", page, link) && anchor != "" {
				assert.Contains(t, anchors(readPage(t, target)), anchor, "%s links to %s", page, link)
			}
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	_, index, _ := strings.Cut(readPage(t, "README.md"), "## Documentation")
	for _, page := range pages(t) {
		if strings.HasPrefix(page, "docs/") {
			assert.Contains(t, relativeLinks(index), page)
		}
	}
}

func TestFindsLinksAndAnchorsOutsideCode(t *testing.T) {
	const page = "# Keys, and `warm_up`\n[`a`](a.md#b) <img src=\"c.png\"> [d](https://example.com) `e[0](f)`\n" +
		"```sh\n# comment [g](h)\n```\n## Limits\n## Limits\n"
	assert.Equal(t, []string{"a.md#b", "c.png"}, relativeLinks(page))
	assert.Equal(t, []string{"keys-and-warm_up", "limits", "limits-1"}, anchors(page))
}

func relativeLinks(page string) (links []string) {
	prose := codeSpan.ReplaceAllString(codeBlock.ReplaceAllString(page, ""), "")
	for _, match := range linkTarget.FindAllStringSubmatch(prose, -1) {
		if !strings.Contains(match[1], ":") {
			links = append(links, match[1])
		}
	}
	return links
}

// anchors names a page's headings as GitHub does. A repeated heading gets a number.
func anchors(page string) (names []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		name := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		repeats := seen[name]
		seen[name]++
		if repeats > 0 {
			name = fmt.Sprintf("%s-%d", name, repeats)
		}
		names = append(names, name)
	}
	return names
}
