package apitest

import (
	"fmt"
	"time"
)

// AtNoon is a calendar rule's field, for a zone in which no day, month or year ends while the tests run.
var AtNoon = fmt.Sprintf(`"timezone": "Etc/GMT%+d"`, time.Now().UTC().Hour()-12)
