package follow_test

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
)

// browser starts a Chromium that can reach nothing but loopback.
func browser(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	require.NoError(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.Env("HOME="+t.TempDir()),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return ctx
}

func evaluate[T any](ctx context.Context, t *testing.T, expression string) T {
	t.Helper()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression))
	require.NoError(t, err)
	return value
}

func useScheme(ctx context.Context, t *testing.T, scheme string) {
	_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
	require.NoError(t, err)
}

func TestThePageInChromium(t *testing.T) {
	t.Parallel()
	const markup = `<b id=x>"'&amp;</b></title><script>document.title=1</script>{{.}}?a=#/..%`
	long := strings.Repeat("w", 200)
	s := site.OnFile(t).Pool("lan", "10.0.0.0/24, fd00:1234:5678:9abc::/64", func(d *model.Definition) {
		d.Description, d.Labels = markup, model.Labels{markup: markup}
		d.Quotas = []model.Quota{{Owners: markup + "*", Each: new(addrs.CountOf(5))}}
	})
	s.ExtraEnv = []string{"IPAM_ACTOR=" + markup}
	address := s.ClaimNode(markup, markup, "--label", markup+"="+markup)
	s.ClaimNode(long, long, "--family", "ipv6")
	page := serve(s)
	page.shows("/", "2 claims")
	ctx := browser(t)
	messages := chromedp.Console(ctx)

	// With the keyboard alone: the first screen takes a search at once.
	require.NoError(t, chromedp.Do(ctx, chromedp.Navigate(page.url)))
	require.Eventually(t, "the search box has the focus", func() bool { return evaluate[bool](ctx, t, `document.activeElement.name == "q"`) })
	_, err := chromedp.RunResponse(ctx, chromedp.KeyEvent(address+kb.Enter))
	require.NoError(t, err)
	require.Equal(t, "the answer", evaluate[string](ctx, t, `document.querySelector(".answer").innerText`), "Held by "+markup+" as "+markup)
	require.NoError(t, chromedp.Do(ctx, chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter), chromedp.KeyEvent(kb.Tab)))
	_, err = chromedp.RunResponse(ctx, chromedp.KeyEvent(kb.Enter))
	require.NoError(t, err)
	require.Equal(t, "the owner's page", evaluate[string](ctx, t, `document.title + "|" + document.querySelector(".title .quiet").innerText`), "Claims of "+markup+" · ipam|1 claim")

	require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(360, 740)))
	for _, path := range []string{"/", "/pools/lan", "/claims", "/owners", "/history", "/search?q=" + address + "+0s", "/search?q=" + url.QueryEscape(markup)} {
		require.NoError(t, chromedp.Do(ctx, chromedp.Navigate(page.url+path)))
		require.Text(t, evaluate[string](ctx, t, `document.body.innerText`), markup)
		require.Equal(t, "elements from users' text at "+path, evaluate[int](ctx, t, `document.querySelectorAll("#x, script").length`), 0)
		require.Equal(t, "pixels past a phone's edge at "+path, evaluate[int](ctx, t, `document.documentElement.scrollWidth - document.documentElement.clientWidth`), 0)
		require.Equal(t, "loads from elsewhere at "+path, evaluate[int](ctx, t, `performance.getEntriesByType("resource").filter(r => !r.name.startsWith(origin)).length`), 0)
	}

	const isDark = `getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128`
	for _, scheme := range []string{"dark", "light"} {
		useScheme(ctx, t, scheme)
		require.Equal(t, "darkness when "+scheme, evaluate[bool](ctx, t, isDark), scheme == "dark")
	}

	// A missing asset, or a breach of the content policy, would come before this.
	evaluate[bool](ctx, t, `console.log("the end"), true`)
	for message, err := range messages {
		require.NoError(t, err)
		require.Equal(t, "the console", message.Text, "the end")
		break
	}
}
