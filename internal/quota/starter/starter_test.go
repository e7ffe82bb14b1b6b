package starter_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/quota/starter"
)

func TestEveryStarterIsDescribedAndCompiles(t *testing.T) {
	var names []string
	for _, p := range starter.All() {
		names = append(names, p.Name)
		assert.NotEmpty(t, p.Title, p.Name)
		assert.NotEmpty(t, p.Description, p.Name)
		_, err := plan.Compile(p.Plan)
		assert.NoError(t, err, p.Name)
	}
	assert.Equal(t, []string{"standard", "saas", "login", "llm", "prepaid-llm", "trial"}, names)
}
