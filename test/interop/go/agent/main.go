// An agent of the official SDK, with a signed card. Arguments: binding, port.
package main

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"iter"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acrypto"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
)

var (
	binding = a2a.TransportProtocol(os.Args[1])
	address = "127.0.0.1:" + os.Args[2]
	origin  = "http://" + address
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func work(ctx context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		text := task.Message.Parts[0].Text()
		say := func(words string) *a2a.Message { return a2a.NewMessage(a2a.MessageRoleAgent, a2a.NewTextPart(words)) }
		become := func(state a2a.TaskState, said *a2a.Message) bool {
			return yield(a2a.NewStatusUpdateEvent(task, state, said), nil)
		}
		if text == "reply" {
			yield(say("Hello"), nil)
			return
		}
		if task.StoredTask == nil && !yield(a2a.NewSubmittedTask(task, task.Message), nil) {
			return
		}
		if !become(a2a.TaskStateWorking, nil) {
			return
		}
		time.Sleep(300 * time.Millisecond)
		switch text {
		case "slow":
			<-ctx.Done()
		case "ask":
			become(a2a.TaskStateInputRequired, say("Which city?"))
		case "fail":
			become(a2a.TaskStateFailed, say("No luck"))
		case "link":
			link := a2a.NewFileURLPart(a2a.URL(origin+"/report.txt"), "text/plain")
			_ = yield(a2a.NewArtifactEvent(task, link, a2a.NewRawPart([]byte{255, 0})), nil) && become(a2a.TaskStateCompleted, nil)
		default:
			first := a2a.NewArtifactEvent(task, a2a.NewTextPart("echo: "))
			rest := a2a.NewArtifactUpdateEvent(task, first.Artifact.ID, task.Message.Parts...)
			_ = yield(first, nil) && yield(rest, nil) && become(a2a.TaskStateCompleted, nil)
		}
	}
}

func main() {
	card := &a2a.AgentCard{
		Name:                "Scout",
		Description:         "查找竞争对手 <&>",
		SupportedInterfaces: []*a2a.AgentInterface{a2a.NewAgentInterface(origin+"/a2a", binding)},
		Capabilities:        a2a.AgentCapabilities{Streaming: true},
		SecuritySchemes:     a2a.NamedSecuritySchemes{"key": a2a.APIKeySecurityScheme{Location: "header", Name: "X-Key"}},
		DefaultInputModes:   []string{"text/plain", "application/json", "text/csv"},
	}
	public, private, _ := ed25519.GenerateKey(nil)
	signer := must(a2acrypto.NewSigner(a2acrypto.SignerConfig{PrivateKey: private, KeyID: "k1", JWKSURL: origin + "/keys"}))
	card.Signatures = append(card.Signatures, *must(signer.Sign(context.Background(), must(json.Marshal(card)))))

	http.Handle(a2asrv.WellKnownAgentCardPath, a2asrv.NewStaticAgentCardHandler(card))
	http.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys":[{"kty":"OKP","crv":"Ed25519","kid":"k1","x":%q}]}`, base64.RawURLEncoding.EncodeToString(public))
	})
	http.HandleFunc("/report.txt", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "报告") })
	handler := a2asrv.NewHandler(a2asrv.AgentExecutorFunc(work))
	if binding == a2a.TransportProtocolJSONRPC {
		// With the slash, Go's router redirects the URL that is on the card.
		http.Handle("/a2a/", a2asrv.NewJSONRPCHandler(handler))
	} else {
		http.Handle("/a2a/", http.StripPrefix("/a2a", a2asrv.NewRESTHandler(handler)))
	}
	log.Fatal(http.ListenAndServe(address, nil))
}
