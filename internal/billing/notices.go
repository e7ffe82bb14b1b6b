package billing

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/database"
)

// outboxShare is how many notices of statements a channel has in the outbox at once. The rest wait in a queue of their
// own, so that 100,000 at one midnight hold up no alert, and do not run out of tries while they wait.
const outboxShare = 100

type noticeRow struct{ ChannelID, StatementID, TenantID string }

// queueNotices takes statements that are about to be stored, and acts on those that this makes final.
func queueNotices(tx *gorm.DB, statements []statementRow) error {
	var final []statementKey
	var tenants []string
	for i := range statements {
		if st := &statements[i]; st.Final {
			final, tenants = append(final, statementKey{st.TenantID, st.ID}), append(tenants, st.TenantID)
		}
	}
	if len(final) == 0 {
		return nil
	}
	if err := database.LockJob(tx, "final statements"); err != nil {
		return err
	}
	channels, err := delivery.StatementChannels(tx, slices.Compact(tenants))
	if err != nil || len(channels) == 0 {
		return err
	}
	stored, err := database.Lookup[statementRow](tx, "statements", final)
	told := map[string]bool{}
	for i := range stored {
		told[stored[i].ID] = stored[i].Final
	}
	var notices []noticeRow
	for _, key := range slices.DeleteFunc(final, func(key statementKey) bool { return told[key.ID] }) {
		for _, channel := range channels[key.TenantID] {
			notices = append(notices, noticeRow{channel, key.ID, key.TenantID})
		}
	}
	if err != nil || len(notices) == 0 {
		return err
	}
	return database.Insert(tx, "statement_notices", notices)
}

func (s *Service) feedChannels(ctx context.Context) error {
	var waiting []noticeRow
	err := s.db.Read(ctx, func(db *gorm.DB) error {
		return db.Table("channels").Select("id AS channel_id, tenant_id").
			Where("statements AND EXISTS (SELECT 1 FROM statement_notices WHERE channel_id = channels.id)").Find(&waiting).Error
	})
	for _, channel := range waiting {
		err = errors.Join(err, s.db.Write(ctx, func(tx *gorm.DB) error { return s.feed(tx, channel.TenantID, channel.ChannelID) }))
	}
	return err
}

func (s *Service) feed(tx *gorm.DB, tenantID, channelID string) error {
	if err := database.LockJob(tx, "statements for "+channelID); err != nil {
		return err
	}
	pending, err := delivery.PendingOn(tx, tenantID, channelID)
	if err != nil || pending >= outboxShare {
		return err
	}
	queue := func() *gorm.DB {
		return database.OfTenant(tx, "statement_notices", tenantID).Where("channel_id = ?", channelID)
	}
	var ids []string
	if err := queue().Order("statement_id").Limit(outboxShare-pending).Pluck("statement_id", &ids).Error; err != nil || len(ids) == 0 {
		return err
	}
	var rows []statementRow
	if err := database.OfTenant(tx, "statements", tenantID).Where("id IN ?", ids).Order("id").Find(&rows).Error; err != nil {
		return err
	}
	notices := make([]delivery.Addressed, len(rows))
	for i := range rows {
		notices[i] = delivery.Addressed{Notice: s.noticeOf(tenantID, rows[i].view()), ChannelIDs: []string{channelID}}
	}
	if err := s.config.Delivery.Enqueue(tx, notices...); err != nil {
		return err
	}
	return queue().Where("statement_id IN ?", ids).Delete(nil).Error
}

func (s *Service) noticeOf(tenantID string, statement Statement) delivery.Notice {
	return delivery.Notice{
		TenantID: tenantID, Thread: statement.ID, Type: "statement.final", At: s.now(), Data: statement,
		Title: fmt.Sprintf("Final statement of %s for %s", statement.Rule, statement.Owner),
		Lines: []string{
			fmt.Sprintf("From %s to %s, on the plan %s", statement.From.Format(time.RFC3339), statement.To.Format(time.RFC3339), statement.Plan),
			fmt.Sprintf("Used %d: %d included, %d from credits, %d overage", statement.Used, statement.Included, statement.Credits, statement.Overage),
			"Statement " + statement.ID,
		},
		URL: s.config.PublicURL + "/billing?owner=" + url.QueryEscape(statement.Owner),
	}
}
