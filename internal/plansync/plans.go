package plansync

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"

	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/wire"
)

const plansPath = "/v1/plans"

// stored is a plan as the server has it.
type stored struct {
	planfile.Plan
	Version   int64    `json:"version"`
	UpdatedAt wire.Raw `json:"updated_at"`
	Author    wire.Raw `json:"author"`
	wire.Warned
}

func (c *Client) get(ctx context.Context, name string) (*stored, error) {
	return c.callPlan(ctx, http.MethodGet, name, nil, nil)
}

// put saves a plan if the server still has the version before it, which is nil for a new plan.
func (c *Client) put(ctx context.Context, p planfile.Plan, before *stored) (*stored, error) {
	body, err := wire.Encode(p.Spec)
	if err != nil {
		return nil, err
	}
	condition := http.Header{"If-None-Match": {"*"}}
	if before != nil {
		// Not the ETag as it arrived, which a compressing proxy may have made weak.
		condition = http.Header{"If-Match": {fmt.Sprintf(`"%d"`, before.Version)}}
	}
	return c.callPlan(ctx, http.MethodPut, p.Name, condition, body)
}

// callPlan refuses an answer with fields that it does not know, since an export without them would change the plan.
func (c *Client) callPlan(ctx context.Context, method, name string, header http.Header, body []byte) (p *stored, err error) {
	err = c.call(ctx, method, c.base.JoinPath(plansPath, name), header, body, func(answer []byte) error {
		p = new(stored)
		return wire.Decode(answer, p)
	})
	return p, err
}

type summary struct {
	Name string `json:"name"`
}

func (c *Client) names(ctx context.Context) ([]string, error) {
	var names []string
	for cursor := new(""); cursor != nil; {
		var page wire.List[summary]
		address := c.base.JoinPath(plansPath)
		address.RawQuery = url.Values{"cursor": {*cursor}}.Encode()
		if err := c.call(ctx, http.MethodGet, address, nil, nil, func(answer []byte) error { return json.Unmarshal(answer, &page) }); err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			names = append(names, item.Name)
		}
		cursor = page.NextCursor
	}
	return names, nil
}
