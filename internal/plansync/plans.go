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
}

func (c *Client) get(ctx context.Context, name string) (*stored, error) {
	request, err := c.newRequest(ctx, http.MethodGet, plansPath+"/"+name, nil)
	if err != nil {
		return nil, err
	}
	return c.sendForPlan(request)
}

// put saves a plan if the server still has the version before it, which is nil for a new plan.
func (c *Client) put(ctx context.Context, p planfile.Plan, before *stored) (*stored, error) {
	body, err := wire.Encode(p.Spec)
	if err != nil {
		return nil, err
	}
	request, err := c.newRequest(ctx, http.MethodPut, plansPath+"/"+p.Name, body)
	if err != nil {
		return nil, err
	}
	if before == nil {
		request.Header.Set("If-None-Match", "*")
	} else {
		// Not the ETag as it arrived, which a compressing proxy may have made weak.
		request.Header.Set("If-Match", fmt.Sprintf(`"%d"`, before.Version))
	}
	return c.sendForPlan(request)
}

// sendForPlan refuses fields that it does not know, since an export without them would change the plan.
func (c *Client) sendForPlan(request *http.Request) (*stored, error) {
	body, err := c.send(request)
	if err != nil {
		return nil, err
	}
	var p stored
	if err := wire.Decode(body, &p); err != nil {
		return nil, unreadable(request, err)
	}
	return &p, nil
}

type summary struct {
	Name string `json:"name"`
}

func (c *Client) names(ctx context.Context) ([]string, error) {
	var names []string
	for cursor := new(""); cursor != nil; {
		page, err := c.page(ctx, *cursor)
		if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			names = append(names, item.Name)
		}
		cursor = page.NextCursor
	}
	return names, nil
}

func (c *Client) page(ctx context.Context, cursor string) (page wire.List[summary], err error) {
	request, err := c.newRequest(ctx, http.MethodGet, plansPath, nil)
	if err != nil {
		return page, err
	}
	request.URL.RawQuery = url.Values{"cursor": {cursor}}.Encode()
	body, err := c.send(request)
	if err != nil {
		return page, err
	}
	if err := json.Unmarshal(body, &page); err != nil {
		return page, unreadable(request, err)
	}
	return page, nil
}

func unreadable(request *http.Request, err error) error {
	return fmt.Errorf("cannot read the answer of %s (check --url, and that the server is no newer than this program): %w",
		request.URL.Redacted(), err)
}
