package catalog

import (
	"cmp"
	"context"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// OwnerChange is an owner before and after a save.
type OwnerChange struct {
	// Before is nil for an owner that had no terms.
	Before *Owner
	After  Owner
}

// PutOwner replaces an owner's terms.
func (s *Store) PutOwner(ctx context.Context, asked wire.Edit, body *Owner) (OwnerChange, error) {
	return s.saveOwner(ctx, asked, body.Plan, func(*Owner) (*Owner, error) { return body, nil })
}

// PatchOwner applies a JSON merge patch to an owner's terms, or to none. It moves keys only if it names a plan.
func (s *Store) PatchOwner(ctx context.Context, asked wire.Edit, patch []byte) (OwnerChange, error) {
	// Merging would drop a misspelt field whose value is null, and nobody would be told.
	var named Owner
	if err := plan.DecodeTerms(patch, &named); err != nil {
		return OwnerChange{}, err
	}
	if wire.Raw(patch).Kind() != '{' {
		return OwnerChange{}, fault.At("", "a merge patch must be a JSON object")
	}
	// Merging takes time for each level of nesting, so the size is bounded first.
	if _, err := CompactMeta(named.Meta); err != nil {
		return OwnerChange{}, err
	}
	return s.saveOwner(ctx, asked, named.Plan, func(before *Owner) (*Owner, error) {
		text, err := wire.Encode(cmp.Or(before, &Owner{}))
		if err != nil {
			return nil, err
		}
		if text, err = mergePatch(text, patch); err != nil {
			return nil, err
		}
		after := &Owner{}
		return after, plan.DecodeTerms(text, after)
	})
}

// saveOwner moves a large owner's keys to moveTo only after its terms are saved, so a failure can leave some behind.
// Saving again moves the rest.
func (s *Store) saveOwner(ctx context.Context, asked wire.Edit, moveTo string, next func(before *Owner) (*Owner, error)) (change OwnerChange, err error) {
	if asked.ID, err = wire.Label("owner", asked.ID); err != nil {
		return change, err
	}
	var row *ownerRow
	var large bool
	err = s.editOrTry(ctx, asked, func(e edit) (err error) {
		if change.Before, err = e.admittedOwner(asked); err != nil {
			return err
		}
		body, err := next(change.Before)
		if err != nil {
			return err
		}
		if row, err = e.newOwnerRow(asked.ID, body); err != nil {
			return err
		}
		if err := s.requireRoomForTerms(e, row.Name, cmp.Or(change.Before, &Owner{}).Terms, body.Terms); err != nil {
			return err
		}
		if err := s.storeOwner(e, row, change.Before == nil); err != nil {
			return err
		}
		if large, err = e.changedOwner(row.Name, moveTo); err != nil {
			return err
		}
		change.After, err = row.decode()
		return cmp.Or(err, audit.Record(e.tx, change.After))
	})
	if err == nil && large && moveTo != "" && !asked.DryRun {
		err = s.moveLargeOwner(context.WithoutCancel(ctx), row)
	}
	return change, err
}

// admittedOwner is nil if the owner has no terms. It fails unless the edit's precondition holds.
func (e edit) admittedOwner(asked wire.Edit) (*Owner, error) {
	var row ownerRow
	if err := e.owner(asked.ID).Find(&row).Error; err != nil || row.Name == "" {
		return nil, cmp.Or(err, asked.Admit("owner", ""))
	}
	owner, err := row.decode()
	return &owner, cmp.Or(err, asked.Admit("owner", owner.ETag()))
}

// newOwnerRow also compacts the meta in body.
func (e edit) newOwnerRow(name string, body *Owner) (_ *ownerRow, err error) {
	if body.Owner != "" && string(body.Owner) != name {
		return nil, fault.At("/owner", "owner is %q, but the path names %q", wire.Excerpt(string(body.Owner)), name)
	}
	if err := body.Validate(); err != nil {
		return nil, err
	}
	if body.Meta, err = CompactMeta(body.Meta); err != nil {
		return nil, err
	}
	if body.Plan != "" {
		if err := e.requirePlan(body.Plan); err != nil {
			return nil, err
		}
	}
	terms, err := wire.Encode(body.Terms)
	return &ownerRow{TenantID: e.tenantID, Name: name, Plan: body.Plan, Terms: string(terms), UpdatedAt: e.now}, err
}

func (s *Store) storeOwner(e edit, row *ownerRow, isNew bool) error {
	if !isNew {
		return e.owner(row.Name).Select("*").Updates(row).Error
	}
	if err := e.tx.Create(row).Error; err != nil {
		return err
	}
	return s.requireRoomForOwner(e)
}

// DeleteOwner removes an owner's terms. Its keys stay on their plans, and its counters stay.
func (s *Store) DeleteOwner(ctx context.Context, asked wire.Edit) error {
	return s.edit(ctx, asked.TenantID, func(e edit) error {
		if _, err := e.admittedOwner(asked); err != nil {
			return err
		}
		if err := database.Found(e.owner(asked.ID).Delete(nil), "owner", asked.ID); err != nil {
			return err
		}
		_, err := e.changedOwner(asked.ID, "")
		return cmp.Or(err, audit.Record(e.tx, nil))
	})
}
